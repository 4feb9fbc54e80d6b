/**
 * A `perf_event_attr`: what an event counts, and which fields its records have.
 *
 * Follows perf_event_open(2).
 */
import type { Cursor } from '../../bytes/cursor.ts';
import { Budget, LIMITS, requireWithin } from '../../support/limits.ts';
import type { PerfDataRecord } from './record.ts';

export const Field = {
  ip: 1 << 0,
  tid: 1 << 1,
  time: 1 << 2,
  address: 1 << 3,
  read: 1 << 4,
  chain: 1 << 5,
  id: 1 << 6,
  cpu: 1 << 7,
  period: 1 << 8,
  streamId: 1 << 9,
  raw: 1 << 10,
  branches: 1 << 11,
  userRegisters: 1 << 12,
  userStack: 1 << 13,
  identifier: 1 << 16,
} as const;

const Flag = { frequency: 10n, idOnAll: 18n, noUserChain: 22n, ownClock: 25n, deferredChain: 38n };
const PRECISION_SHIFT = 15n;
const HARDWARE = 0;
const SOFTWARE = 1;
const CONTEXT_SWITCHES = 3n;
const CLOCK_MONOTONIC = 1;
const CLOCK_NAMES = ['cpu-clock', 'task-clock'];
/** For an old pipe, which names no event. */
const COUNTER_NAMES = [
  'cycles',
  'instructions',
  'cache-references',
  'cache-misses',
  'branches',
  'branch-misses',
];
const SHORTEST_ATTRIBUTES = 64;

export interface Attributes {
  name: string;
  countsNanoseconds: boolean;
  countsSwitches: boolean;
  /** Bits of `Field`. */
  fields: number;
  readFormat: number;
  branchFormat: number;
  /** Of a sample that states none. */
  period: number;
  /** Zero if it samples by period. */
  frequency: number;
  /** Records other than samples end with the thread, the time and the event. */
  hasTrailers: boolean;
  hasUserChain: boolean;
  /** The user chain comes in a record of its own. */
  defersChain: boolean;
  usesMonotonicClock: boolean;
  /** The processor notes the address, and the kernel the stack a little later. */
  isPrecise: boolean;
  /** The kernel's numbers of the user registers that a sample holds, in rising order. */
  registerBits: number[];
  stackBytes: number;
  /** Zero where the kernel's setting was in force. */
  chainLimit: number;
}

/** What `perf record --off-cpu` adds. Its BPF program keeps so many frames of a stack. */
export const isOffCpu = ({ name }: Attributes): boolean => /^offcpu-time\b/.test(name);
export const OFF_CPU_CHAIN_LIMIT = 32;
/** The kernel keeps a deferred chain in 4 KiB, whatever limit was asked for. */
export const DEFERRED_CHAIN_LIMIT = 510;

export const isSwitchTracepoint = ({ name }: Attributes): boolean =>
  /^sched:sched_switch\b/.test(name);

export const isSwitch = (event: Attributes): boolean =>
  event.countsSwitches || isSwitchTracepoint(event);

export function setBits(mask: bigint): number[] {
  const digits = Array.from(mask.toString(2)).reverse();
  return digits.flatMap((digit, bit) => (digit === '1' ? [bit] : []));
}

/** The structure has grown over the years and states its size; what it lacks is zero. */
export function readAttributes(cursor: Cursor): Attributes {
  const [type, stated] = [cursor.u32(), cursor.u32()];
  const size = stated || SHORTEST_ATTRIBUTES;
  if (size < SHORTEST_ATTRIBUTES) cursor.fail("an event's description is too short");
  const view = new DataView(new ArrayBuffer(112));
  new Uint8Array(view.buffer).set(cursor.take(size - 8).subarray(0, 104), 8);
  const word = (offset: number): bigint => view.getBigUint64(offset, true);
  const has = (flag: bigint): boolean => ((word(40) >> flag) & 1n) === 1n;
  const clock = type === SOFTWARE ? CLOCK_NAMES.at(Number(word(8))) : undefined;
  const counter = type === HARDWARE ? COUNTER_NAMES.at(Number(word(8))) : undefined;
  const fields = view.getUint32(24, true);
  const hasChain = (fields & Field.chain) !== 0 && !has(Flag.noUserChain);
  return {
    name: clock ?? counter ?? `event ${type}:0x${word(8).toString(16)}`,
    countsNanoseconds: clock !== undefined,
    countsSwitches: type === SOFTWARE && word(8) === CONTEXT_SWITCHES,
    fields,
    readFormat: view.getUint32(32, true),
    branchFormat: view.getUint32(72, true),
    period: has(Flag.frequency) ? 1 : Number(word(16)),
    frequency: has(Flag.frequency) ? Number(word(16)) : 0,
    hasTrailers: has(Flag.idOnAll),
    hasUserChain: hasChain,
    defersChain: hasChain && has(Flag.deferredChain),
    usesMonotonicClock: has(Flag.ownClock) && view.getInt32(92, true) === CLOCK_MONOTONIC,
    isPrecise: ((word(40) >> PRECISION_SHIFT) & 3n) !== 0n,
    registerBits: fields & Field.userRegisters ? setBits(word(80)) : [],
    stackBytes: fields & Field.userStack ? view.getUint32(88, true) : 0,
    chainLimit: view.getUint16(108, true),
  };
}

/** The bytes that those of these one-word fields take which are present. */
export function bytesOf(fields: number, among: number): number {
  let bytes = 0;
  for (let left = fields & among; left !== 0; left &= left - 1) bytes += 8;
  return bytes;
}

/** A recording's events, and which of them wrote a record. */
export class EventList {
  readonly all: Attributes[] = [];
  private readonly byId = new Map<number, number>();
  private readonly idBudget = new Budget(LIMITS.eventIds, 'The recording');

  add(attributes: Attributes, ids: Cursor): void {
    requireWithin(LIMITS.events, this.all.length + 1, 'The recording');
    this.idBudget.spend(ids.remaining / 8);
    while (ids.remaining >= 8) this.byId.set(ids.size64(), this.all.length);
    this.all.push(attributes);
  }

  rename(id: number, name: string): void {
    const index = this.byId.get(id);
    if (index !== undefined) this.all[index].name = name;
  }

  /** Where in a sample's body its event's id is, which perf makes the same for all. -1 if there is one event. */
  get idAt(): number {
    const fields = this.all.at(0)?.fields ?? 0;
    if (this.all.length === 1) return -1;
    const before = Field.ip | Field.tid | Field.time | Field.address;
    return fields & Field.identifier ? 0 : bytesOf(fields, before);
  }

  ofSample(record: PerfDataRecord): number {
    const { start } = record;
    if (this.all.length === 1) return 0;
    const { fields } =
      this.all.at(0) ?? record.fail(start, 'a sample comes before any event is described');
    if (!(fields & (Field.id | Field.identifier))) {
      record.fail(start, 'a sample does not name its event');
    }
    const id = record.sizeAt(start + this.idAt);
    return this.byId.get(id) ?? record.fail(start, 'a sample belongs to no event of the recording');
  }

  /** How far from the end of any other record its time is, which follows its thread. Undefined if it has none. */
  timeFromEnd(body: Cursor): number | undefined {
    let event = this.all.at(0);
    if (!event?.hasTrailers) return undefined;
    if (event.fields & Field.identifier) {
      // The records that perf makes up have no id, and are laid out like the first event's.
      event = this.all[this.byId.get(body.skip(body.remaining - 8).size64()) ?? 0];
      body.position = 0;
    }
    const after = Field.id | Field.streamId | Field.cpu | Field.identifier;
    return event.fields & Field.time ? 8 + bytesOf(event.fields, after) : undefined;
  }
}
