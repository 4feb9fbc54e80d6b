/**
 * Tells the BPF program each process's mappings, a few milliseconds after they change. Until then a
 * walk fails or goes astray, and the sample is finished from its copy of the stack.
 */
import { hasEnded } from '../../linux/proc.ts';
import { lastAtOrBefore } from '../../support/columns.ts';
import type { Loader } from './loader.ts';
import { encodeProcess, Request, u64s, type KernelMapping, type PlacedPlan } from './protocol.ts';

interface Process {
  /** In address order. */
  mappings: KernelMapping[];
  plans: PlacedPlan[];
  /** A parent and its children share one, until either maps something. */
  isShared?: boolean;
}

/** Between samples, sending lists may take one part of the time in this many. */
const REST = 10;

const isSame = (a: KernelMapping, b: KernelMapping): boolean =>
  a.start <= b.start && b.end <= a.end && a.binary === b.binary && a.bias === b.bias;

export class KernelProcesses {
  private readonly loader: Loader;
  private readonly processes = new Map<number, Process>();
  private readonly changed = new Set<number>();
  /** Those whose first thread has gone. The others may run on. */
  private readonly leaderless = new Set<number>();
  /** For a command that has not yet been executed, so that its very first samples have labels. */
  private readonly expected = new Map<number, PlacedPlan[]>();

  private restsUntil = 0;

  constructor(loader: Loader) {
    this.loader = loader;
  }

  private set(pid: number, process: Process | undefined): void {
    if (process) this.processes.set(pid, process);
    else this.processes.delete(pid);
    this.changed.add(pid);
  }

  expect(pid: number, plans: PlacedPlan[]): void {
    this.expected.set(pid, plans);
    this.set(pid, { mappings: [], plans });
  }

  exec(pid: number): void {
    this.leaderless.delete(pid);
    this.set(pid, { mappings: [], plans: this.expected.get(pid) ?? [] });
    this.expected.delete(pid);
  }

  fork(pid: number, parentPid: number): void {
    this.leaderless.delete(pid);
    const process = this.processes.get(parentPid);
    if (process) process.isShared = true;
    this.set(pid, process);
  }

  loseLeader(pid: number): void {
    this.leaderless.add(pid);
  }

  /** It replaces what it overlaps. */
  map(pid: number, added: KernelMapping, plan: PlacedPlan | undefined): void {
    const known = this.processes.get(pid) ?? { mappings: [], plans: [] };
    const { start, end } = added;
    const lastFrom = (address: bigint): number =>
      lastAtOrBefore(
        known.mappings.length,
        (at) => Number(known.mappings[at].start),
        Number(address),
      );
    const [below, last] = [lastFrom(start), lastFrom(end - 1n)];
    if (below >= 0 && isSame(known.mappings[below], added) && plan === undefined) return;
    const mappings = known.isShared ? [...known.mappings] : known.mappings;
    const first = below >= 0 && mappings[below].end > start ? below : below + 1;
    const pieces = [added];
    if (first <= last && mappings[first].start < start)
      pieces.unshift({ ...mappings[first], end: start });
    if (first <= last && mappings[last].end > end) pieces.push({ ...mappings[last], start: end });
    mappings.splice(first, last + 1 - first, ...pieces);
    const others = known.plans.filter((each) => each.plan !== plan?.plan);
    this.set(pid, { mappings, plans: plan ? [...others, plan] : known.plans });
  }

  flush(): void {
    for (const pid of [...this.leaderless].filter(hasEnded)) {
      this.leaderless.delete(pid);
      this.set(pid, undefined);
    }
    this.send();
  }

  /** For between two samples. A process with very many mappings waits longer. */
  flushChanges(): void {
    if (this.changed.size === 0 || performance.now() < this.restsUntil) return;
    const began = performance.now();
    this.send();
    this.restsUntil = began + REST * (performance.now() - began);
  }

  private send(): void {
    for (const pid of this.changed) {
      const process = this.processes.get(pid);
      if (process === undefined) this.loader.send(Request.dropProcess, u64s(pid));
      else
        this.loader.send(
          Request.putProcess,
          ...encodeProcess(pid, process.plans, process.mappings),
        );
    }
    this.changed.clear();
  }
}
