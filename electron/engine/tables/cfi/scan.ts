/** Lists every FDE of a section, reading past damage. */
import { attempt, FormatError } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';
import { SortedEntries } from '../rows/unwind-table.ts';
import type { CfiRecords, Fde } from './records.ts';
import { UsualFdes } from './usual-fdes.ts';

const OFFSETS_PER_STEP = 2048;
const RUNS_PER_STEP = 128;
const RECORD_ALIGNMENT = 4;

/** Linkers leave the `.debug_frame` records of dropped functions, pointing at 0, -1 or -2. */
function isDiscarded(records: CfiRecords, fde: Fde): boolean {
  if (fde.end === fde.start) return true;
  if (records.dialect === 'eh_frame') return false;
  const address = BigInt.asIntN(64, BigInt(fde.start) + records.base);
  return address <= 0n && address >= -2n;
}

/** Whether a sound record starts here. Cheap tests come first, as most offsets are not one. */
function startsRecord(records: CfiRecords, offset: number): boolean {
  if (!records.mayStartAt(offset)) return false;
  const header = attempt(() => records.header(offset));
  if (!header) return false;
  if (header.cieOffset === null) return attempt(() => records.cie(offset)) !== undefined;
  return attempt(() => records.fde(offset, header)) !== undefined;
}

function* nextRecord(records: CfiRecords, after: number): Work<number> {
  const size = records.bytes.size;
  let offset = after - (after % RECORD_ALIGNMENT) + RECORD_ALIGNMENT;
  for (let tried = 1; offset + 8 <= size; offset += RECORD_ALIGNMENT, tried++) {
    if (startsRecord(records, offset)) return offset;
    if (tried % OFFSETS_PER_STEP === 0) yield offset / size;
  }
  return size;
}

export function* scanEntries(records: CfiRecords): Work<SortedEntries> {
  const entries = new SortedEntries();
  const size = records.bytes.size;
  const usual = new UsualFdes(records);
  let previous = 0;
  for (let offset = 0, count = 1; offset + 4 <= size; count++) {
    if (count % RUNS_PER_STEP === 0) yield offset / size;
    let problem = 'a record has a length of zero';
    try {
      const run = usual.addRun(offset, entries);
      if (run) {
        [previous, offset] = [run.last, run.next];
        continue;
      }
      const header = records.header(offset);
      if (header !== null) {
        const fde = header.cieOffset === null ? null : records.fde(offset, header);
        usual.allow(fde?.cie ?? records.cie(offset));
        if (fde && !isDiscarded(records, fde)) entries.add(fde);
        previous = offset;
        offset = header.nextOffset;
        continue;
      }
      // Padding and terminators may lie between the contributions of two objects.
      const rest = records.bytes.read(offset + 4, Math.min(4, size - offset - 4));
      if (rest.every((byte) => byte === 0) || startsRecord(records, offset + 4)) {
        offset += 4;
        continue;
      }
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      problem = error.problem;
    }
    // The fault may be in the length of the record before, which then jumped over sound ones.
    const resumed = yield* nextRecord(records, previous);
    if (resumed < offset) problem = "a record's length runs into the records after it";
    if (!entries.addDamage(resumed < offset ? previous : offset, problem)) break;
    offset = resumed === offset ? yield* nextRecord(records, offset) : resumed;
    previous = offset;
  }
  return entries;
}
