import { Profile as Message, type Label as LabelMessage, type ValueType } from 'pprof-format';
import { elfAddress, fileOffset } from '../../binary/addresses.ts';
import { Cursor } from '../../binary/cursor.ts';
import { attempt, errorText, UserError } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';
import { demangle } from '../../symbols/demangle.ts';
import { isMappingNote, mappingKey, readMappingNote } from '../mapping-note.ts';
import { INCOMPLETE, INCOMPLETE_NAME, type Label } from '../stack-profile.ts';
import { ParsedProfile, unadjusted, type ParsedMapping } from './parsed-profile.ts';
import { truncated } from './text-lines.ts';

type Numeric = number | bigint;

const Wire = { varint: 0, bytes: 2 } as const;
/** The fields of a Profile that hold messages or text. 13, the comments, may be of either kind. */
const BYTES_FIELDS = [1, 2, 3, 4, 5, 6, 11];
const COMMENTS = 13;
const LAST_KNOWN_FIELD = 15;
/** Text can pass for a field or two. */
const FIELDS_FOR_PROOF = 3;

/** The library reads a cut message without complaint, so its outer fields are walked here first. */
export function pprofFraming(bytes: Buffer): 'whole' | 'cut' | 'foreign' {
  const cursor = new Cursor(bytes, '');
  let fields = 0;
  const isSound = attempt(() => {
    for (; cursor.remaining > 0; fields++) {
      const tag = cursor.uleb();
      const [field, wire] = [Math.floor(tag / 8), tag % 8];
      const expected = BYTES_FIELDS.includes(field) ? Wire.bytes : Wire.varint;
      const mayBeEither = field === COMMENTS || (field > LAST_KNOWN_FIELD && fields > 0);
      if (field === 0 || (wire !== expected && !(mayBeEither && wire === Wire.bytes))) return false;
      const value = cursor.uleb();
      if (wire === Wire.bytes) cursor.skip(value);
    }
    return true;
  });
  if (fields < FIELDS_FOR_PROOF) return 'foreign';
  return isSound ? 'whole' : 'cut';
}

function int64(value: Numeric): number {
  return typeof value === 'number' ? value : Number(BigInt.asIntN(64, value));
}

/** The library gives a number or a BigInt by the length of the encoding. */
function idOf(value: Numeric): Numeric {
  return value <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

class Reader {
  private readonly message: Message;
  private readonly name: string;

  constructor(bytes: Buffer, name: string) {
    this.name = name;
    try {
      this.message = Message.decode(bytes);
    } catch (error) {
      this.fail(errorText(error));
    }
  }

  private fail(problem: string): never {
    throw new UserError(
      `${this.name} is a pprof profile that is truncated or damaged: ${problem}.`,
      'Copy or fetch it again.',
    );
  }

  private text(index: Numeric): string {
    const strings = this.message.stringTable.strings;
    return strings.at(Number(index)) ?? this.fail(`it lacks string ${index}`);
  }

  private lookUp<T>(table: Map<Numeric, T>, id: Numeric, what: string): T {
    return table.get(idOf(id)) ?? this.fail(`it lacks ${what} ${id}`);
  }

  private valueType({ type, unit }: ValueType): [name: string, unit: string] {
    return [this.text(type), this.text(unit)];
  }

  private label({ key, str, num, numUnit }: LabelMessage): Label {
    if (Number(str) !== 0) return { key: this.text(key), value: this.text(str) };
    return { key: this.text(key), value: int64(num), unit: this.text(numUnit) || undefined };
  }

  private mappings(comments: string[]): Map<Numeric, ParsedMapping> {
    const notes = new Map(
      comments
        .flatMap((comment) => (isMappingNote(comment) && readMappingNote(comment)) || [])
        .map((note) => [mappingKey(note.file, note.buildId, BigInt(note.fileOffset)), note]),
    );
    return new Map(
      this.message.mapping.map((given) => {
        const [path, buildId] = [this.text(given.filename), this.text(given.buildId)];
        const [start, end, offset] = [given.memoryStart, given.memoryLimit, given.fileOffset].map(
          BigInt,
        );
        let mapping: ParsedMapping = { start, end, offset, path, buildId: buildId || null };
        const note = notes.get(mappingKey(path, buildId, offset));
        if (note) {
          const address = elfAddress(BigInt(note.segmentAddress));
          const segment = { offset: fileOffset(Number(note.segmentOffset)), address };
          mapping = { ...mapping, segment, elfType: note.elfType, isInferred: note.inferred };
        } else if (start === 0n && offset === 0n && BigInt.asUintN(64, end + 1n) <= 1n) {
          mapping = unadjusted(path, buildId || null);
        }
        return [idOf(given.id), mapping];
      }),
    );
  }

  private locations(profile: ParsedProfile, comments: string[]): Map<Numeric, number> {
    const mappings = this.mappings(comments);
    const functions = new Map(
      this.message.function.map(({ id, name, systemName, filename }) => [
        idOf(id),
        {
          function: demangle(this.text(name) || this.text(systemName)) || null,
          file: this.text(filename) || null,
        },
      ]),
    );
    return new Map(
      this.message.location.map(({ id, mappingId, address, line }) => {
        const mapping =
          Number(mappingId) === 0 ? null : this.lookUp(mappings, mappingId, 'mapping');
        const frames = line
          .filter(({ functionId }) => Number(functionId) !== 0)
          .map((each) => ({
            ...this.lookUp(functions, each.functionId, 'function'),
            line: int64(each.line) || null,
          }));
        const name = frames.at(-1)?.function;
        const hasAddress = Number(address) !== 0 || !name;
        if (!hasAddress && name === INCOMPLETE_NAME) return [idOf(id), INCOMPLETE];
        const location = { address: hasAddress ? BigInt(address) : null, mapping };
        return [idOf(id), profile.addLocation({ ...location, frames: name ? frames : [] })];
      }),
    );
  }

  *read(): Work<ParsedProfile> {
    const { message } = this;
    const types = message.sampleType.map((type) => this.valueType(type));
    if (types.length === 0) this.fail('it has no sample type');
    const profile = new ParsedProfile('a pprof profile', ...types);
    const preferred = types.findIndex(([name]) => name === this.text(message.defaultSampleType));
    if (preferred >= 0) profile.defaultType = preferred;
    const comments = message.comment.map((comment) => this.text(comment));
    const [name, unit] = message.periodType ? this.valueType(message.periodType) : [];
    Object.assign(profile.facts, {
      periodType: name ? { name, unit } : undefined,
      period: int64(message.period),
      timeNanos: BigInt(message.timeNanos),
      durationNanos: int64(message.durationNanos),
      comments: comments.filter((comment) => !isMappingNote(comment)),
      dropFrames: this.text(message.dropFrames),
      keepFrames: this.text(message.keepFrames),
    });
    const locations = this.locations(profile, comments);
    for (const [index, { locationId, value, label }] of message.sample.entries()) {
      if (value.length !== types.length) this.fail('a sample does not have one value of each type');
      profile.addSample(
        locationId.map((id) => this.lookUp(locations, id, 'location')),
        value.map(int64),
        label.map((each) => this.label(each)),
      );
      yield index / message.sample.length;
    }
    const values = profile.values.view();
    if (values.some((value) => !Number.isSafeInteger(value))) {
      profile.warnings.push(`${this.name} has values above 2^53, which are rounded.`);
    }
    if (values.some((value) => value < 0)) {
      profile.warnings.push(`${this.name} has negative values. A flame graph leaves those out.`);
    }
    return profile;
  }
}

export function importPprof(bytes: Buffer, name: string): Work<ParsedProfile> {
  if (pprofFraming(bytes) === 'cut') throw truncated(name, 'within a field of a pprof profile');
  return new Reader(bytes, name).read();
}
