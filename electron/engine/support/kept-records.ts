import { Column, integerOrder, lastNotAbove } from './columns.ts';
import { packArrays, unpackArrays } from './packed-arrays.ts';

/** An entry of the cache. */
export interface CachedAnswers {
  /** What was last saved. It starts at a multiple of 8 in its buffer. */
  readonly saved: Uint8Array | undefined;
  /**
   * Call it once there is something new. `produce` gives the whole entry, old answers included, when
   * the binary is closed or the process ends. It replaces any that was given before.
   */
  saveLater(produce: () => Uint8Array): void;
}

export const NOT_KEPT = -1;

/** An entry of about this size takes no more. */
const MOST_BYTES = 32 << 20;
const NO_TEXT = -1;
/** Half of a pair, which UTF-8 cannot hold. */
const LONE_SURROGATE = /\p{Surrogate}/u;

/**
 * Answers by address or number, from earlier runs and for later ones. Each is a few 32-bit integers,
 * some of which may stand for texts. Nothing is decoded until it is asked for.
 */
export class KeptRecords {
  /** Of the saved records. Each one's length stands before it. */
  readonly words: Int32Array;
  private readonly entry: CachedAnswers;
  /** In rising order. */
  readonly keys: Float64Array;
  /** Where the record of each key starts in `words`. */
  readonly places: Int32Array;
  private readonly textEnds: Int32Array;
  private readonly textBytes: Buffer;
  private readonly texts = new Map<number, string>();
  private readonly newKeys = new Column(Float64Array);
  private readonly newPlaces = new Column(Int32Array);
  private readonly newWords = new Column(Int32Array);
  private readonly newTexts = new Map<string, number>();
  private size: number;
  private isToBeSaved = false;

  static of(entry: CachedAnswers | undefined): KeptRecords | undefined {
    return entry && new KeptRecords(entry);
  }

  private constructor(entry: CachedAnswers) {
    const next = unpackArrays(entry.saved);
    this.entry = entry;
    this.size = entry.saved?.length ?? 0;
    this.keys = next(Float64Array);
    this.places = next(Int32Array);
    this.words = next(Int32Array);
    this.textEnds = next(Int32Array);
    const { buffer, byteOffset, length } = next(Uint8Array);
    this.textBytes = Buffer.from(buffer, byteOffset, length);
  }

  /** The position of the last key that is at most this one, or `NOT_KEPT`. */
  lastUpTo(key: number): number {
    return lastNotAbove(this.keys, this.keys.length, key);
  }

  /** Where a saved record starts in `words`, or `NOT_KEPT`. */
  find(key: number): number {
    const { keys } = this;
    const position = lastNotAbove(keys, keys.length, key);
    return position >= 0 && keys[position] === key ? this.places[position] : NOT_KEPT;
  }

  endOf(place: number): number {
    return place + this.words[place - 1];
  }

  /** What the word at a place stands for. */
  textAt(place: number): string | null {
    const id = this.words[place];
    if (id === NO_TEXT) return null;
    let text = this.texts.get(id);
    if (text === undefined) {
      text = this.textBytes.toString('utf8', id > 0 ? this.textEnds[id - 1] : 0, this.textEnds[id]);
      this.texts.set(id, text);
    }
    return text;
  }

  /** The word that stands for a text in a new record. */
  wordFor(text: string | null): number {
    if (text === null) return NO_TEXT;
    let id = this.newTexts.get(text);
    if (id === undefined) {
      if (this.size + text.length > MOST_BYTES || LONE_SURROGATE.test(text)) return NaN;
      this.newTexts.set(text, (id = this.textEnds.length + this.newTexts.size));
      this.size += 4 + text.length;
    }
    return id;
  }

  /** Only a later run will find it. One with a number that fits no word is not kept. */
  add(key: number, record: number[]): void {
    if (this.size > MOST_BYTES) return;
    for (let index = 0; index < record.length; index++) {
      if ((record[index] | 0) !== record[index]) return;
    }
    const { newWords } = this;
    if (!this.isToBeSaved) this.addLater(() => undefined);
    this.newKeys.push(key);
    this.newPlaces.push(this.words.length + newWords.push(record.length) + 1);
    for (let index = 0; index < record.length; index++) newWords.push(record[index]);
    this.size += 16 + 4 * record.length;
  }

  /** `fill` is called when the entry is about to be saved. */
  addLater(fill: () => void): void {
    this.isToBeSaved = true;
    this.entry.saveLater(() => {
      fill();
      return this.pack();
    });
  }

  private pack(): Uint8Array {
    const keys = joined(Float64Array, this.keys, this.newKeys.view());
    const places = joined(Int32Array, this.places, this.newPlaces.view());
    const [sortedKeys, sortedPlaces] = [keys.slice(), places.slice()];
    const order = integerOrder(keys);
    for (let position = 0; position < order.length; position++) {
      sortedKeys[position] = keys[order[position]];
      sortedPlaces[position] = places[order[position]];
    }
    const texts = [...this.newTexts.keys()];
    let end = this.textBytes.length;
    const ends = texts.map((text) => (end += Buffer.byteLength(text)));
    const textBytes = Buffer.allocUnsafe(end);
    let at = this.textBytes.copy(textBytes);
    for (const text of texts) at += textBytes.write(text, at);
    return packArrays([
      sortedKeys,
      sortedPlaces,
      joined(Int32Array, this.words, this.newWords.view()),
      joined(Int32Array, this.textEnds, ends),
      textBytes,
    ]);
  }
}

function joined<T extends Int32Array | Float64Array>(
  type: new (length: number) => T,
  first: T,
  second: ArrayLike<number>,
): T {
  const both = new type(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}
