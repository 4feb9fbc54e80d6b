/**
 * Writes a pprof profile.
 *
 * Follows pprof's profile.proto:
 * https://github.com/google/pprof/blob/main/proto/profile.proto
 */
import { createGzip } from 'node:zlib';
import {
  emptyTableToken,
  Profile as Message,
  StringTable,
  type FunctionInput,
  type LineInput,
  type LocationInput,
  type MappingInput,
  type ValueTypeInput,
} from 'pprof-format';
import { hex } from '../../bytes/addresses.ts';
import type { Placed } from '../../elf/placement.ts';
import type { Location } from '../../process/modules/location.ts';
import type { Module } from '../../process/modules/module.ts';
import { printable } from '../../support/text.ts';
import { Cancelled, finishInSlices, type Work, type WorkOptions } from '../../support/work.ts';
import { writeMappingNote } from '../model/mapping-note.ts';
import { INCOMPLETE, INCOMPLETE_NAME, NO_STACK, type SampleType } from '../model/stack-profile.ts';
import type { CallTree } from '../views/call-tree.ts';
import { ALL_HIDDEN_NAME, markedName, shownFor } from '../views/frame-choice.ts';
import { UNNAMED_INLINE } from '../views/functions.ts';
import { placeOf } from '../views/label-lists.ts';
import { describeView } from './caption.ts';
import { ProgramTally } from './pprof-program.ts';
import { SampleRecords } from './pprof-samples.ts';

const LAST_ADDRESS = 2n ** 64n - 1n;
const SAMPLES_PER_STEP = 256;
const HEADING = 'Profile of: ';

/** The library writes a negative number wrongly, and its two's complement rightly. */
function int64(value: number): number | bigint {
  const whole = Math.round(value);
  return whole >= 0 && Number.isSafeInteger(whole) ? whole : BigInt.asUintN(64, BigInt(whole));
}

class Builder {
  private readonly tree: CallTree;
  private readonly strings = new StringTable();
  private readonly mappings = new Map<Placed | Module, MappingInput>();
  private readonly locations = new Map<Location | string, LocationInput>();
  private readonly functions = new Map<string, FunctionInput>();
  /** By `placeOf` a label of the stacks: its location's id, or 0 if it is hidden. */
  private readonly idOfLabel: (number | undefined)[] = [];
  private readonly comments: string[];
  private readonly programs: ProgramTally;
  /** In the order of `mappings`. */
  private readonly files: Module[] = [];

  constructor(tree: CallTree, title: string) {
    this.tree = tree;
    this.programs = new ProgramTally(tree.profile);
    const { comments = [] } = tree.profile.facts;
    // An export of an export is still of the first one's program.
    const heading = comments.some((text) => text.startsWith(HEADING)) ? [] : [HEADING + title];
    const own = [...heading, ...describeView(tree, true)].map(printable);
    this.comments = [...comments, ...own.filter((text) => !comments.includes(text))];
  }

  private text(text: string | null | undefined): number {
    return this.strings.dedup(text ?? '');
  }

  private valueType({ name, unit }: SampleType): ValueTypeInput {
    return { type: this.text(name), unit: this.text(unit) };
  }

  private line(name: string, file: string | null, line: number | null, startLine = 0): LineInput {
    const key = `${startLine}\0${file}\0${name}`;
    const id = this.functions.get(key)?.id ?? this.functions.size + 1;
    // Given a system name that equals the name, pprof would cut C++ parameters and templates off.
    this.functions.set(key, { id, name: this.text(name), filename: this.text(file), startLine });
    return { functionId: id, line: line ?? 0 };
  }

  private mapping({ module, placed }: Location): MappingInput {
    const known = this.mappings.get(placed ?? module);
    if (known) return known;
    const buildId = module.buildId ?? '';
    const mapping = {
      id: this.mappings.size + 1,
      memoryStart: placed?.start ?? module.base,
      memoryLimit: placed?.end ?? LAST_ADDRESS,
      fileOffset: placed?.offset ?? module.base,
      filename: this.text(module.kind === 'unmapped' ? '' : module.path),
      buildId: this.text(buildId),
      hasFunctions: true,
    };
    this.mappings.set(placed ?? module, mapping);
    this.files.push(module);
    if (placed?.segment) {
      const note = writeMappingNote({
        file: module.path,
        buildId,
        fileOffset: hex(placed.offset),
        elfType: module.elfType,
        segmentOffset: hex(placed.segment.offset),
        segmentAddress: hex(placed.segment.address),
        inferred: placed.isInferred || undefined,
      });
      this.comments.push(note);
    }
    return mapping;
  }

  private describe(location: Location): LocationInput {
    const { address, named, module } = location;
    const { inline } = this.tree.view;
    const frames = named ? location.frames().slice(inline ? 0 : -1) : [];
    const starts = named ? location.startLines() : [];
    const line = frames.map(({ function: name, file, line }, at) => {
      const plain = name ?? UNNAMED_INLINE;
      return this.line(
        module.kind === 'script' ? markedName(location, plain) : plain,
        file,
        line,
        starts.at(at - frames.length),
      );
    });
    // Text has names and modules, but no addresses.
    if (address === null && module.kind !== 'file' && module.kind !== 'kernel') return { line };
    // Stock pprof names for itself only the mappings that claim to have no names.
    const mapping = this.mapping(location);
    mapping.hasFunctions &&= named !== null;
    mapping.hasFilenames ||= frames.some(({ file }) => file !== null);
    mapping.hasLineNumbers ||= frames.some(({ line }) => line !== null);
    mapping.hasInlineFrames ||= frames.length > 1;
    return { address: address ?? 0, mappingId: mapping.id, line };
  }

  /** A name stands in for a location. */
  private locationId(shown: Location | string): number {
    let location = this.locations.get(shown);
    if (location === undefined) {
      const content =
        typeof shown === 'string' ? { line: [this.line(shown, null, null)] } : this.describe(shown);
      this.locations.set(shown, (location = { id: this.locations.size + 1, ...content }));
    }
    return Number(location.id);
  }

  private idAt(label: number): number {
    const { profile, view } = this.tree;
    const shown =
      label === INCOMPLETE ? INCOMPLETE_NAME : shownFor(profile.location(label), view.frames);
    while (this.idOfLabel.length <= placeOf(label)) this.idOfLabel.push(undefined);
    return (this.idOfLabel[placeOf(label)] = shown === undefined ? 0 : this.locationId(shown));
  }

  /** Root first. */
  private locationIds(stack: number): number[] {
    const { stacks } = this.tree.profile;
    const [path, labels] = [stacks.pathTo(stack), stacks.labels.values];
    const ids: number[] = [];
    for (const each of path) {
      if (labels[each] === NO_STACK) continue;
      const id = this.idOfLabel[placeOf(labels[each])] ?? this.idAt(labels[each]);
      if (id !== 0) ids.push(id);
    }
    const isAllHidden = ids.length === 0 && path.some((each) => labels[each] !== NO_STACK);
    return isAllHidden ? [this.locationId(ALL_HIDDEN_NAME)] : ids;
  }

  /** Samples with one stack and the same labels are joined. */
  private *samples(): Work<Uint8Array> {
    const { profile } = this.tree;
    const { sampleTypes, sampleCount } = profile;
    const groups = new Map<string, { sample: number; values: number[] }>();
    for (let sample = 0; sample < sampleCount; sample++) {
      if (sample % SAMPLES_PER_STEP === 0) yield sample / sampleCount / 2;
      if (!this.tree.includes(sample)) continue;
      const key = profile.stack.values[sample] + JSON.stringify(profile.labels(sample));
      const group = groups.get(key) ?? { sample, values: sampleTypes.map(() => 0) };
      for (const type of sampleTypes.keys()) group.values[type] += profile.value(sample, type);
      groups.set(key, group);
    }
    const records = new SampleRecords();
    for (const { sample, values } of groups.values()) {
      this.programs.add(sample, values[this.tree.view.type]);
      records.add(this.locationIds(profile.stack.values[sample]), {
        value: values.map(int64),
        label: profile
          .labels(sample)
          .map(({ key, value, unit }) =>
            typeof value === 'string'
              ? { key: this.text(key), str: this.text(value) }
              : { key: this.text(key), num: int64(value), numUnit: this.text(unit) },
          ),
      });
      yield (1 + sample / sampleCount) / 2;
    }
    return records.bytes.view();
  }

  /** The main binary's come first. If no stack reaches it, an empty one keeps its place. */
  private orderMappings(): MappingInput[] {
    const { files } = this;
    const all = [...this.mappings.values()];
    const program = this.programs.choose(files.filter(({ kind }) => kind === 'file'));
    const isOwn = (at: number): boolean =>
      files[at].path === program?.path && files[at].buildId === program.buildId;
    const first = all.filter((_, at) => isOwn(at));
    if (first.length === 0 && all.length > 0)
      first.push({
        id: 0,
        filename: this.text(program?.path),
        buildId: this.text(program?.buildId),
      });
    const ordered = [...first, ...all.filter((_, at) => !isOwn(at))];
    const ids = new Map(ordered.map(({ id }, at) => [id, at + 1]));
    for (const location of this.locations.values())
      location.mappingId &&= ids.get(location.mappingId);
    return ordered.map((mapping, at) => ({ ...mapping, id: at + 1 }));
  }

  /** Parts of a message may simply follow each other. */
  *build(): Work<Uint8Array[]> {
    const { sampleTypes, facts } = this.tree.profile;
    const samples = yield* this.samples();
    const types = new Message({
      sampleType: sampleTypes.map((type) => this.valueType(type)),
      stringTable: new StringTable(emptyTableToken),
    });
    const mapping = this.orderMappings();
    const rest = new Message({
      defaultSampleType: this.text(sampleTypes[this.tree.view.type].name),
      mapping,
      location: [...this.locations.values()],
      function: [...this.functions.values()],
      periodType: facts.periodType && this.valueType(facts.periodType),
      period: int64(facts.period ?? 0),
      timeNanos: facts.timeNanos,
      durationNanos: int64(facts.durationNanos ?? 0),
      dropFrames: this.text(facts.dropFrames),
      keepFrames: this.text(facts.keepFrames),
      comment: this.comments.map((comment) => this.text(comment)),
      stringTable: this.strings,
    });
    return [types.encode(), samples, rest.encode()];
  }
}

/** It holds every sample type; the tree's becomes the default. */
export async function exportPprof(
  tree: CallTree,
  title: string,
  job: WorkOptions,
): Promise<Uint8Array[]> {
  const parts = await finishInSlices(new Builder(tree, title).build(), job);
  const packed: AsyncIterable<Buffer> = createGzip({ chunkSize: 256 << 10 }).end(
    Buffer.concat(parts),
  );
  const pieces: Uint8Array[] = [];
  for await (const piece of packed) {
    if (job.signal?.aborted) throw new Cancelled();
    pieces.push(piece);
  }
  return pieces;
}
