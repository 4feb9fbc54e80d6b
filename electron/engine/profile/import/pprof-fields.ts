/**
 * The outer fields of a pprof profile. Given the whole, the library would read a cut one without
 * complaint, and make an object of every sample at once.
 *
 * Follows pprof's profile.proto:
 * https://github.com/google/pprof/blob/main/proto/profile.proto
 */
import { Cursor } from '../../bytes/cursor.ts';
import { attempt } from '../../support/errors.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';
import { grouped } from '../../support/text.ts';
import type { Work } from '../../support/work.ts';
import { truncated } from './text-lines.ts';

export const Field = { sampleType: 1, sample: 2, string: 6, comments: 13, lastKnown: 15 } as const;
const Wire = { varint: 0, bytes: 2 } as const;
/** Those that hold messages or text. The comments may be of either kind. */
const BYTES_FIELDS = [1, 2, 3, 4, 5, 6, 11];
/** Text can pass for a field or two. */
const FIELDS_FOR_PROOF = 3;
const PAUSE_BITS = 14;

/** Moves from one field to the next. */
export class PprofFields {
  number = 0;
  wire = 0;
  /** Where its value lies. */
  start = 0;
  end = 0;
  /** True once in a while, for those who must yield. */
  isAtPause = false;
  private readonly cursor: Cursor;

  constructor(bytes: Uint8Array) {
    this.cursor = new Cursor(bytes, '');
  }

  /** False at the end. Throws at what is no whole field. */
  next(): boolean {
    const { cursor } = this;
    if (cursor.remaining === 0) return false;
    const tag = cursor.uleb();
    const [number, wire] = [Math.floor(tag / 8), tag % 8];
    const expected = BYTES_FIELDS.includes(number) ? Wire.bytes : Wire.varint;
    const mayBeEither = number === Field.comments || (number > Field.lastKnown && this.end > 0);
    if (number === 0 || (wire !== expected && !(mayBeEither && wire === Wire.bytes)))
      cursor.fail('');
    this.start = cursor.position;
    const value = cursor.uleb();
    if (wire === Wire.bytes) this.start = cursor.skip(value).position - value;
    this.number = number;
    this.wire = wire;
    this.isAtPause = this.end >>> PAUSE_BITS !== cursor.position >>> PAUSE_BITS;
    this.end = cursor.position;
    return true;
  }
}

export function isPprof(bytes: Uint8Array): boolean {
  const fields = new PprofFields(bytes);
  return Array.from({ length: FIELDS_FOR_PROOF }).every(() => attempt(() => fields.next()));
}

/** Refuses a profile that is cut or too large, before anything is made of it. */
export function* checkFields(bytes: Uint8Array, name: string): Work<void> {
  const fields = new PprofFields(bytes);
  let [types, samples, entries] = [0, 0, 0];
  for (;;) {
    const hasMore = attempt(() => fields.next());
    const { number, start, end } = fields;
    if (hasMore === undefined)
      throw truncated(name, `within a field of a pprof profile, after byte ${grouped(end)}`);
    if (!hasMore) return;
    if (fields.isAtPause) yield 0;
    if (number > Field.lastKnown) continue;
    requireWithin(LIMITS.pprofEntry, end - start, name);
    if (number === Field.sampleType) requireWithin(LIMITS.sampleTypes, ++types, name);
    else if (number === Field.sample) requireWithin(LIMITS.samples, ++samples, name);
    else
      requireWithin(
        LIMITS.tableEntries,
        (entries += number === Field.comments ? end - start : 1),
        name,
      );
  }
}
