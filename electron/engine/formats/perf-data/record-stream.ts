/** Goes through a perf.data's records once, those inside compressed records included. */
import type { FileSource } from '../../bytes/byte-source.ts';
import { ZstdStream } from '../../bytes/zstd.ts';
import type { Budget } from '../../support/limits.ts';
import type { Work } from '../../support/work.ts';
import { LARGEST_RECORD, PerfDataRecord } from './record.ts';
import type { Scan } from './scan.ts';

const Type = { tracingData: 66, auxTrace: 71, compressed: 81, compressed2: 83 };
/** Far above the kernel's types and perf's own, so what exceeds it is no record at all. */
const HIGHEST_TYPE = 255;
const HEADER_BYTES = 8;
const BYTES_PER_STEP = 1 << 20;

/** The record is valid only during the call. */
type RecordVisitor = (record: PerfDataRecord) => void;

/** Visits the whole records in the first of a record's bytes, and returns where the next one starts. */
function split(record: PerfDataRecord, length: number, visit: RecordVisitor): number {
  const { view } = record;
  let at = 0;
  while (at + HEADER_BYTES <= length) {
    const type = (record.type = view.getUint32(at, true));
    const start = (record.start = at + HEADER_BYTES);
    const end = (record.end = at + view.getUint16(at + 6, true));
    record.misc = view.getUint16(at + 4, true);
    if (end < start || type === 0 || type > HIGHEST_TYPE) record.fail(at, 'no record starts here');
    if (end > length) break;
    at = end;
    // Two kinds are followed by data that their size does not count.
    if (type === Type.tracingData) at += record.cursor().u32();
    else if (type === Type.auxTrace) at += record.sizeAt(start);
    else visit(record);
  }
  return at;
}

/** All compressed records of a file are one zstd stream, and the records in it straddle their bounds. */
class Inflater {
  private readonly name: string;
  private readonly visit: RecordVisitor;
  private readonly compressedName: string;
  private readonly budget: Budget;
  /** Made at the first compressed record, as most recordings need no zstd library. */
  private stream: ZstdStream | undefined;
  private pending: Uint8Array = new Uint8Array(0);
  private position = 0;

  constructor({ name }: FileSource, budget: Budget, visit: RecordVisitor) {
    this.name = `The decompressed data of ${name}`;
    this.visit = visit;
    this.compressedName = `The compressed data of ${name}`;
    this.budget = budget;
  }

  get isMidRecord(): boolean {
    return this.pending.length > 0;
  }

  push(record: PerfDataRecord): void {
    const body = record.cursor();
    const length = record.type === Type.compressed ? body.remaining : body.size64();
    this.stream ??= new ZstdStream(this.compressedName, (piece) => this.take(piece));
    this.stream.push(body.take(length));
  }

  private take(piece: Uint8Array): void {
    this.budget.spend(piece.length);
    const bytes = this.isMidRecord ? Buffer.concat([this.pending, piece]) : piece;
    const record = new PerfDataRecord(bytes, this.name, true);
    record.origin = this.position;
    const used = split(record, bytes.length, this.visit);
    this.pending = new Uint8Array(bytes.subarray(used));
    this.position += used;
  }
}

/** The store takes the usual samples itself. Returns whether the data ends where a record does. */
export function* visitRecords(
  file: FileSource,
  { start, end }: { start: number; end: number },
  scan: Scan,
): Work<boolean> {
  const { store } = scan;
  const [visit, visitRun] = [scan.visit.bind(scan), scan.visitRun.bind(scan)];
  const inflater = new Inflater(file, scan.decompressed, visit);
  store.enter(file, end);
  const visitOuter: RecordVisitor = (record) => {
    if (record.type === Type.compressed || record.type === Type.compressed2) inflater.push(record);
    else visit(record);
  };
  const record = new PerfDataRecord(new Uint8Array(LARGEST_RECORD), file.name);
  const visitOne = (position: number, length: number): number => {
    record.origin = position;
    return split(record, length, visitOuter);
  };
  let position = start;
  while (position < end) {
    const limit = Math.min(end, position + BYTES_PER_STEP);
    position = store.scan(position, limit, record.bytes, visitOne, visitRun);
    if (position < limit) break;
    yield Math.min(1, position / end);
  }
  return position === end && !inflater.isMidRecord;
}
