/**
 * Writes what `perf record --call-graph fp,defer` would have, which takes a newer perf than the set-up finds.
 * The layout is that of the kernel's include/uapi/linux/perf_event.h.
 */
import { bytesOf, Field } from '../../electron/engine/formats/perf-data/attributes.ts';
import { perfRecordOf, perfRecords, PerfType } from './containers.ts';

const [USER, DEFERRED, CHAIN_RECORD, DEFER_FLAG] = [-512n, -640n, 22, 1n << 38n];
const BEFORE_CHAIN = Field.identifier | Field.ip | Field.tid | Field.time | Field.id | Field.period;

const words = (...values) => Buffer.from(BigInt64Array.from(values, BigInt).buffer);

/**
 * Takes the bytes of a pipe's recording of one clock, made with -g. Every other chain comes before
 * its sample, as one from another CPU may. Those of the samples that are `lost` never come.
 */
export function withDeferredChains(bytes, lost = []) {
  const { offset: attributesAt } = perfRecords(bytes).find(
    ({ type }) => type === PerfType.attributes,
  );
  const lengthAt = bytesOf(bytes.readUInt32LE(attributesAt + 32), BEFORE_CHAIN) / 8;
  let count = 0;
  const records = perfRecords(bytes).flatMap(({ type, offset, size }) => {
    const record = Buffer.from(bytes.subarray(offset, offset + size));
    if (type === PerfType.attributes)
      record.writeBigUInt64LE(record.readBigUInt64LE(48) | DEFER_FLAG, 48);
    if (type !== PerfType.sample) return record;
    const body = Array.from({ length: size / 8 - 1 }, (_, at) => record.readBigInt64LE(8 + 8 * at));
    const [fields, chain] = [body.slice(0, lengthAt), body.slice(lengthAt + 1)];
    const [kernel, user] = [
      chain.slice(0, chain.indexOf(USER)),
      chain.slice(chain.indexOf(USER) + 1),
    ];
    const cookie = BigInt(++count) << 32n;
    const sample = perfRecordOf(
      type,
      words(...fields, kernel.length + 2, ...kernel, DEFERRED, cookie),
    );
    record.copy(sample, 4, 4, 6);
    const later = perfRecordOf(
      CHAIN_RECORD,
      words(cookie, user.length, ...user, fields[1], fields[2]),
    );
    return lost.includes(count - 1) ? sample : count % 2 ? [sample, later] : [later, sample];
  });
  return Buffer.concat([bytes.subarray(0, 16), ...records]);
}
