/** What earlier runs have found out about the sites of one binary. */
import type { CachedAnswers } from '../elf/answer-cache.ts';
import { integerOrder } from '../support/columns.ts';
import { packArrays, unpackArrays } from '../support/packed-arrays.ts';
import type { Site } from './sites.ts';

const keyOf = ({ address, isReturn }: Site): number => 2 * address + (isReturn ? 1 : 0);

/** An answer is a list of words. Many sites share each. */
export class SiteAnswers {
  private readonly cache: CachedAnswers;
  /** In rising order, each with the place in `words` of its answer's length, which the answer follows. */
  private readonly keys: Float64Array;
  private readonly places: Int32Array;
  private readonly words: Int32Array;
  private readonly byPlace = new Map<number, Int32Array>();
  private readonly newKeys: number[] = [];
  private readonly newAnswers: Int32Array[] = [];

  constructor(cache: CachedAnswers) {
    const next = unpackArrays(cache.saved);
    this.cache = cache;
    [this.keys, this.places, this.words] = [next(Float64Array), next(Int32Array), next(Int32Array)];
  }

  get(site: Site): Int32Array | undefined {
    const { keys } = this;
    const key = keyOf(site);
    let low = 0;
    for (let high = keys.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (keys[middle] < key) low = middle + 1;
      else high = middle;
    }
    if (low === keys.length || keys[low] !== key) return undefined;
    const place = this.places[low];
    let answer = this.byPlace.get(place);
    if (answer === undefined) {
      answer = this.words.subarray(place + 1, place + 1 + this.words[place]);
      this.byPlace.set(place, answer);
    }
    return answer;
  }

  add(site: Site, answer: Int32Array): void {
    if (this.newKeys.push(keyOf(site)) === 1) this.cache.saveLater(() => this.pack());
    this.newAnswers.push(answer);
  }

  private pack(): Uint8Array {
    const words = Array.from(this.words);
    const placed = new Map<Int32Array, number>();
    const placeOf = (answer: Int32Array): number => {
      const place = placed.get(answer) ?? words.push(answer.length, ...answer) - answer.length - 1;
      placed.set(answer, place);
      return place;
    };
    const keys = Array.from(this.keys).concat(this.newKeys);
    const places = Array.from(this.places).concat(this.newAnswers.map(placeOf));
    const order = integerOrder(Float64Array.from(keys));
    const [sortedKeys, sortedPlaces] = [new Float64Array(keys.length), new Int32Array(keys.length)];
    for (let at = 0; at < order.length; at++) {
      sortedKeys[at] = keys[order[at]];
      sortedPlaces[at] = places[order[at]];
    }
    return packArrays([sortedKeys, sortedPlaces, Int32Array.from(words)]);
  }
}
