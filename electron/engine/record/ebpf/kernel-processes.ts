/**
 * Tells the BPF program each process's mappings, a few milliseconds after they change. Until then a
 * walk fails or goes astray, and the sample is finished from its copy of the stack.
 */
import { hasEnded } from '../../linux/proc.ts';
import { RangeMap } from '../../support/range-map.ts';
import type { Loader } from './loader.ts';
import { encodeProcess, Request, u64s, type KernelMapping, type PlacedPlan } from './protocol.ts';

interface Process {
  mappings: RangeMap<KernelMapping>;
  plans: PlacedPlan[];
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
    this.set(pid, { mappings: new RangeMap(), plans });
  }

  exec(pid: number): void {
    this.leaderless.delete(pid);
    this.set(pid, { mappings: new RangeMap(), plans: this.expected.get(pid) ?? [] });
    this.expected.delete(pid);
  }

  fork(pid: number, parentPid: number): void {
    this.leaderless.delete(pid);
    const process = this.processes.get(parentPid);
    this.set(pid, process && { ...process, mappings: process.mappings.copy() });
  }

  loseLeader(pid: number): void {
    this.leaderless.add(pid);
  }

  /** It replaces what it overlaps. */
  map(pid: number, added: KernelMapping, plan: PlacedPlan | undefined): void {
    const known = this.processes.get(pid) ?? { mappings: new RangeMap(), plans: [] };
    const { mappings } = known;
    const present = mappings.at(added.start);
    if (present && isSame(present, added) && plan === undefined) return;
    mappings.set(added);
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
      // Lists that waited in the pipe would be out of date when they arrived.
      if (this.loader.isBackedUp) return;
      this.changed.delete(pid);
      const process = this.processes.get(pid);
      if (process === undefined) this.loader.send(Request.dropProcess, u64s(pid));
      else
        this.loader.send(
          Request.putProcess,
          ...encodeProcess(pid, process.plans, process.mappings.values()),
        );
    }
  }
}
