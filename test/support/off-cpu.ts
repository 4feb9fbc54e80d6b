/**
 * Writes what `perf record --off-cpu` would have, as the perf that the set-up installs is built without it.
 * The layouts are those of perf's tools/perf/util/bpf_off_cpu.c, before and after the raw field came in.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { Field } from '../../electron/engine/formats/perf-data/attributes.ts';
import { perfRecordOf, perfRecords, PerfType } from './containers.ts';
import { open } from './imports.ts';
import { scratchPath } from './machine.ts';

const [ID, NAME, SWITCH, SOFTWARE, BPF_OUTPUT] = [1 << 30, 2, 14, 1, 10];
const [USER_MARKER, TOTALS_TIME, IN_KERNEL_MODE] = [-512n, -1n << 32n, 1];
const COMMON = Field.identifier | Field.ip | Field.tid | Field.time | Field.period;

const words = (...values) => Buffer.from(BigInt64Array.from(values, BigInt).buffer);
const thread = ({ pid, tid }) => (BigInt(tid) << 32n) | BigInt(pid);

function description(isRaw) {
  const attributes = Buffer.alloc(128);
  attributes.writeUInt32LE(SOFTWARE, 0);
  attributes.writeUInt32LE(attributes.length, 4);
  words(BPF_OUTPUT, 1, COMMON | (isRaw ? Field.raw : Field.chain)).copy(attributes, 8);
  const name = Buffer.from('offcpu-time'.padEnd(16, '\0'));
  return [
    perfRecordOf(PerfType.attributes, Buffer.concat([attributes, words(ID)])),
    perfRecordOf(PerfType.eventUpdate, Buffer.concat([words(NAME, ID), name])),
  ];
}

function sampleOf(wait, time, isRaw) {
  const chain = [wait.chain.length + 1, USER_MARKER, ...wait.chain];
  if (!isRaw) {
    const body = words(ID, wait.chain[0], thread(wait), time, wait.length, ...chain);
    return perfRecordOf(PerfType.sample, body);
  }
  // The BPF program, which writes the dated ones, has the two ids the other way round.
  const ids = thread(time > 0n ? { pid: wait.tid, tid: wait.pid } : wait);
  const raw = words(ids, wait.length, ...chain, 0);
  const size = words(raw.length + 4).subarray(0, 4);
  const body = Buffer.concat([words(ID, 0, 0, time, 0), size, raw, Buffer.alloc(4)]);
  const record = perfRecordOf(PerfType.sample, body);
  if (time > 0n) record.writeUInt16LE(IN_KERNEL_MODE, 4);
  return record;
}

function blockedIn(path) {
  using capture = open(path);
  const waits = [];
  for (let index = 0; index < capture.takenCount; index++) {
    const { event, pid, tid, time, period, chain, kernelDepth, userDepth } =
      capture.sampleAt(index);
    if (capture.sampled[event].state !== 'blocked') continue;
    const user = [...new BigUint64Array(chain.buffer, 8 * kernelDepth, Math.min(32, userDepth))];
    waits.push({ pid, tid, end: time + period, length: period, chain: user });
  }
  return { waits, epoch: capture.reader.scan.clock.epoch };
}

/**
 * Takes a pipe's recording of a clock and of context switches, made with -g, --switch-events and
 * --sample-identifier. Given `thresholdNs`, it has the newer layout, in which longer waits are dated.
 */
export function asOffCpu(path, thresholdNs) {
  const [bytes, isRaw] = [readFileSync(path), thresholdNs !== undefined];
  const records = perfRecords(bytes).map(({ offset, size }) =>
    bytes.subarray(offset, offset + size),
  );
  const ofType = (type) => (record) => record.readUInt32LE(0) === type;
  const ofSwitches = records.filter(ofType(PerfType.attributes))[1];
  const ids = ofSwitches.subarray(8 + ofSwitches.readUInt32LE(12));
  const isOfSwitch = (record) =>
    ofType(SWITCH)(record) ||
    (ofType(PerfType.sample)(record) && ids.includes(record.subarray(8, 16)));
  const kept = records.filter((record) => !isOfSwitch(record));

  const { waits, epoch } = blockedIn(path);
  const [dated, totals] = [[], new Map()];
  for (const wait of waits) {
    const key = `${wait.tid} ${wait.chain}`;
    if (wait.length >= thresholdNs) dated.push(sampleOf(wait, epoch + BigInt(wait.end), true));
    else totals.set(key, { ...wait, length: wait.length + (totals.get(key)?.length ?? 0) });
  }
  const first = kept.findIndex(ofType(PerfType.sample));
  kept.splice(first, 0, ...description(isRaw), ...dated);
  const last = [...totals.values()].map((wait, at) =>
    sampleOf(wait, TOTALS_TIME + BigInt(at), isRaw),
  );
  const made = scratchPath('off-cpu.data');
  writeFileSync(made, Buffer.concat([bytes.subarray(0, 16), ...kept, ...last]));
  return made;
}
