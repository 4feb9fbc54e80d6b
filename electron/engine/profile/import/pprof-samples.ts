/**
 * Reads the sample records of a pprof profile, through native/bulk/imports.h.
 *
 * Follows pprof's profile.proto:
 * https://github.com/google/pprof/blob/main/proto/profile.proto
 */
import { Sample, type Label as LabelMessage } from 'pprof-format';
import type { Work } from '../../support/work.ts';
import type { Label } from '../model/stack-profile.ts';
import type { ParsedProfile } from './parsed-profile.ts';
import { Field, PprofFields } from './pprof-fields.ts';
import { BATCH_BYTES, importLoops, WordStacks } from './word-stacks.ts';

/** The rest of the profile, which samples refer to. */
export interface PprofTables {
  location(id: number | bigint): number;
  label(message: LabelMessage): Label;
  /** Reports a failure of `decode` as damage to the record that lies there. */
  decoding<T>(record: { start: number; end: number }, decode: () => T): T;
  fail(problem: string): never;
}

const ONE_LOCATION_TAG = Uint8Array.of(0x08);

/** The start and the end of each record, some at a time. */
function* batchesOf(bytes: Buffer): Generator<Uint32Array> {
  let [ranges, batchStart] = [[] as number[], 0];
  for (const fields = new PprofFields(bytes); fields.next();) {
    if (fields.number === Field.sample) ranges.push(fields.start, fields.end);
    if (fields.end - batchStart < BATCH_BYTES) continue;
    yield Uint32Array.from(ranges);
    [ranges, batchStart] = [[], fields.end];
  }
  yield Uint32Array.from(ranges);
}

export function* readSamples(
  bytes: Buffer,
  profile: ParsedProfile,
  tables: PprofTables,
): Work<void> {
  const types = profile.sampleTypes.length;
  const stacks = new WordStacks(profile);
  const labelWords = importLoops().createWords();
  /** By word. Samples with the same labels share them. */
  const labelSets: Label[][] = [];
  let progress = 0;
  for (const ranges of batchesOf(bytes)) {
    const record = (at: number): { start: number; end: number } => ({
      start: ranges[2 * at],
      end: ranges[2 * at + 1],
    });
    const batch = importLoops().readPprofSamples(stacks.words, labelWords, bytes, ranges, types);
    const { ends, values, labels, freshLabels } = batch;
    if (2 * ends.length < ranges.length) {
      const damaged = record(ends.length);
      tables.decoding(damaged, () => Sample.decode(bytes, damaged.start, damaged.end));
      tables.fail('a sample does not have one value of each type');
    }
    ends.forEach((end, at) => profile.requireDepth(end - (at > 0 ? ends[at - 1] : 0)));
    const leaves = stacks.add(batch, (start, end) => {
      const field = Buffer.concat([ONE_LOCATION_TAG, bytes.subarray(start, end)]);
      return tables.location(
        tables.decoding({ start, end }, () => Sample.decode(field)).locationId[0],
      );
    });
    for (let at = 0, fresh = 0; at < leaves.length; at++) {
      if (labels[at] === labelSets.length) {
        const [start, end] = [freshLabels[fresh++], freshLabels[fresh++]];
        const { label } = tables.decoding(record(at), () => Sample.decode(bytes, start, end));
        labelSets.push(label.map((each) => tables.label(each)));
      }
      const own = values.subarray(at * types, (at + 1) * types);
      profile.addSampleAt(leaves[at], own, labelSets[labels[at]]);
    }
    yield (progress = Math.max(progress, (ranges.at(-1) ?? 0) / bytes.length));
  }
}
