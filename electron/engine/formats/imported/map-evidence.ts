/** A perf map has no times, and only a process id ties it to a recording. These say how far to believe it. */
import { uptime } from 'node:os';
import { readMemory } from '../../linux/memory-image.ts';
import { startTimeOf } from '../../linux/proc.ts';
import type { AddressSpace } from '../../process/address-space.ts';
import { CODE_PAGE_BYTES } from '../../process/kept-code.ts';
import type { EventOf } from '../../process/samples/events.ts';
import { Regions } from '../../support/regions.ts';
import { JitTable } from '../../symbols/jit/jit-table.ts';

/** File times and process start times come from coarse clocks. */
const CLOCK_SLACK_MS = 50;
/** A JIT goes on to use memory that the recording never saw, so many lines may lie outside it. */
const FITTING = { share: 0.25, count: 100 };
/** JITs patch calls and guards in place. More than this, and it is other code. */
const REPLACED_SHARE = 0.25;

type Name = EventOf<'jit-code'>;

/** The recorded process had ended, and its id was free for another, before this file was written. */
export function isOfLaterProcess(pid: number, recordedUntil: number, writtenAt: number): boolean {
  const successor = startTimeOf(pid) ?? Date.now() - 1000 * uptime();
  return recordedUntil + CLOCK_SLACK_MS < successor && successor - CLOCK_SLACK_MS <= writtenAt;
}

/** The names for this process's generated code. Undefined if they describe another layout of memory. */
export function fitting(names: Name[], space: AddressSpace): Name[] | undefined {
  const [generated, mapped] = [new Regions(), new Regions()];
  for (const { start, end, module } of space.everMapped) {
    mapped.add(start, end);
    if (module.kind === 'anonymous') generated.add(start, end);
  }
  const inside = names.filter(({ start }) => generated.has(Number(start)));
  const known = names.filter(({ start }) => mapped.has(Number(start)));
  return inside.length >= FITTING.count || known.length >= FITTING.share * names.length
    ? inside
    : undefined;
}

/** Follows the kept bytes under each name, to find when that code was last replaced. */
export class Replacements {
  /** Infinity where it happened after the recording. */
  readonly times = new Map<Name, number>();
  private readonly table = new JitTable<{ start: number; size: number; name: string; of: Name }>();
  private readonly pages = new Map<number, Uint8Array>();
  private readonly changes = new Map<Name, { time: number; bytes: number }>();

  constructor(names: Name[]) {
    for (const of of names)
      this.table.add({ start: Number(of.start), size: of.size, name: '', of });
  }

  write(start: number, bytes: Uint8Array, time: number): void {
    if (!Number.isSafeInteger(start + bytes.length)) return;
    for (let done = 0; done < bytes.length;) {
      const offset = (start + done) % CODE_PAGE_BYTES;
      const first = start + done - offset;
      const page = this.pages.get(first) ?? new Uint8Array(CODE_PAGE_BYTES);
      this.pages.set(first, page);
      for (let at = offset; at < CODE_PAGE_BYTES && done < bytes.length; at++, done++) {
        // Zeros are memory that had no code yet.
        if (page[at] !== 0 && page[at] !== bytes[done]) this.count(first + at, time);
        page[at] = bytes[done];
      }
    }
  }

  /** A process that still runs shows what has been replaced since. */
  compareWith(pid: number): void {
    for (const start of [...this.pages.keys()]) {
      const bytes = readMemory(pid, BigInt(start), CODE_PAGE_BYTES);
      if (bytes) this.write(start, bytes, Infinity);
    }
  }

  private count(address: number, time: number): void {
    const name = this.table.at(address, 0)?.of;
    if (name === undefined) return;
    const last = this.changes.get(name);
    const bytes = 1 + (last?.time === time ? last.bytes : 0);
    this.changes.set(name, { time, bytes });
    if (bytes > REPLACED_SHARE * Math.min(name.size, CODE_PAGE_BYTES)) this.times.set(name, time);
  }
}
