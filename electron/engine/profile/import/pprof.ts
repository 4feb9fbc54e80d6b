/**
 * Reads a pprof profile.
 *
 * Follows pprof's profile.proto:
 * https://github.com/google/pprof/blob/main/proto/profile.proto
 */
import {
  Profile as Message,
  type Label as LabelMessage,
  type ProfileInput,
  type ValueType,
} from 'pprof-format';
import { elfAddress, fileOffset } from '../../bytes/addresses.ts';
import { errorText, UserError } from '../../support/errors.ts';
import { requireHeap } from '../../support/heap.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';
import { grouped } from '../../support/text.ts';
import type { Work } from '../../support/work.ts';
import { demangle } from '../../symbols/names/demangle.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import { isMappingNote, mappingKey, readMappingNote } from '../model/mapping-note.ts';
import { INCOMPLETE, INCOMPLETE_NAME, type Label } from '../model/stack-profile.ts';
import { ParsedProfile, unadjusted, type ParsedMapping } from './parsed-profile.ts';
import { checkFields, Field, PprofFields } from './pprof-fields.ts';
import { readSamples, type PprofTables } from './pprof-samples.ts';

type Numeric = number | bigint;

function int64(value: Numeric): number {
  return typeof value === 'number' ? value : Number(BigInt.asIntN(64, value));
}

/** The library gives a number or a BigInt by the length of the encoding. */
function idOf(value: Numeric): Numeric {
  return value <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

class Reader implements PprofTables {
  private readonly bytes: Buffer;
  private readonly name: string;
  private readonly strings: string[] = [];
  /** All but the samples and the strings. */
  private message = new Message();
  private readonly locations = new Map<Numeric, number>();

  constructor(bytes: Buffer, name: string) {
    this.bytes = bytes;
    this.name = name;
  }

  decoding<T>({ start, end }: { start: number; end: number }, decode: () => T): T {
    requireHeap(this.name, 1 + end - start);
    try {
      return decode();
    } catch (error) {
      this.fail(`at byte ${grouped(start)}, ${errorText(error)}`);
    }
  }

  private *readTables(): Work<void> {
    const { bytes } = this;
    const parts: ProfileInput = {};
    for (const fields = new PprofFields(bytes); fields.next();) {
      const { number, start, end, wire } = fields;
      if (fields.isAtPause) yield 0;
      if (number === Field.sample) continue;
      this.decoding(fields, () => {
        if (number === Field.string) this.strings.push(bytes.toString('utf8', start, end));
        else Message.decodeValue(parts, number, bytes, start, end, wire);
      });
    }
    this.message = new Message(parts);
  }

  fail(problem: string): never {
    throw new UserError(
      `${this.name} is a pprof profile that is truncated or damaged: ${problem}.`,
      'Copy or fetch it again.',
    );
  }

  private text(index: Numeric): string {
    return this.strings.at(Number(index)) ?? this.fail(`it lacks string ${index}`);
  }

  private lookUp<T>(table: Map<Numeric, T>, id: Numeric, what: string): T {
    return table.get(idOf(id)) ?? this.fail(`it lacks ${what} ${id}`);
  }

  private valueType({ type, unit }: ValueType): [name: string, unit: string] {
    return [this.text(type), this.text(unit)];
  }

  location(id: Numeric): number {
    return this.lookUp(this.locations, id, 'location');
  }

  label({ key, str, num, numUnit }: LabelMessage): Label {
    // An empty string and a bare zero are written alike, and Go writes only the former.
    const isNumber = Number(str) === 0 && (Number(num) !== 0 || Number(numUnit) !== 0);
    if (!isNumber) return { key: this.text(key), value: this.text(str) };
    return { key: this.text(key), value: int64(num), unit: this.text(numUnit) || undefined };
  }

  private mappings(comments: string[]): Map<Numeric, ParsedMapping> {
    const notes = new Map(
      [...new Set(comments)]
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

  private *readLocations(profile: ParsedProfile, comments: string[]): Work<void> {
    const mappings = this.mappings(comments);
    const functions = new Map<Numeric, Omit<SourceFrame, 'line'> & { startLine: number }>();
    profile.program = mappings.values().next().value;
    for (const { id, name, systemName, filename, startLine } of this.message.function) {
      const readable = demangle(this.text(name) || this.text(systemName));
      requireHeap(this.name, 1 + (readable.length >> 6));
      functions.set(idOf(id), {
        function: readable || null,
        file: this.text(filename) || null,
        startLine: Math.max(0, int64(startLine)),
      });
      if (
        profile.facts.dropFrames &&
        readable === this.text(name) &&
        readable !== this.text(systemName)
      )
        profile.finalNames.add(readable);
      yield 0;
    }
    for (const { id, mappingId, address, line } of this.message.location) {
      const mapping = Number(mappingId) === 0 ? null : this.lookUp(mappings, mappingId, 'mapping');
      requireWithin(LIMITS.inlining, line.length - 1, this.name);
      const startLines: number[] = [];
      const frames = line
        .filter(({ functionId }) => Number(functionId) !== 0)
        .map((each) => {
          const {
            function: name,
            file,
            startLine,
          } = this.lookUp(functions, each.functionId, 'function');
          startLines.push(startLine);
          return { function: name, file, line: int64(each.line) || null };
        });
      const name = frames.at(-1)?.function;
      const hasAddress = Number(address) !== 0 || !name;
      const location = {
        address: hasAddress ? BigInt(address) : null,
        mapping,
        frames: name ? frames : [],
        startLines: name && startLines.some(Boolean) ? startLines : undefined,
      };
      const isIncomplete = !hasAddress && name === INCOMPLETE_NAME;
      this.locations.set(idOf(id), isIncomplete ? INCOMPLETE : profile.addLocation(location));
      yield 0;
    }
  }

  *read(): Work<ParsedProfile> {
    yield* this.readTables();
    const { bytes, message } = this;
    const types = message.sampleType.map((type) => this.valueType(type));
    if (types.length === 0) this.fail('it has no sample type');
    const profile = new ParsedProfile('a pprof profile', ...types);
    const preferred = types.findIndex(([name]) => name === this.text(message.defaultSampleType));
    if (preferred >= 0) profile.defaultType = preferred;
    const comments = message.comment.map((comment) => this.text(comment));
    const [name, unit] = message.periodType ? this.valueType(message.periodType) : ['', ''];
    profile.addFacts({
      periodType: name ? { name, unit } : undefined,
      period: int64(message.period),
      timeNanos: BigInt(message.timeNanos),
      durationNanos: int64(message.durationNanos),
      comments: comments.filter((comment) => !isMappingNote(comment)),
      dropFrames: this.text(message.dropFrames),
      keepFrames: this.text(message.keepFrames),
    });
    yield* this.readLocations(profile, comments);
    yield* readSamples(bytes, profile, this);
    const values = profile.values.view();
    if (values.some((value) => !Number.isSafeInteger(value))) {
      profile.warnings.push(`${this.name} has values above 2^53, which are rounded.`);
    }
    if (values.some((value) => value < 0)) {
      profile.warnings.push(`${this.name} has negative values, which a flame graph cannot show.`);
    }
    return profile;
  }
}

export function* importPprof(bytes: Buffer, name: string): Work<ParsedProfile> {
  yield* checkFields(bytes, name);
  return yield* new Reader(bytes, name).read();
}
