import { isMainThread } from 'node:worker_threads';
import {
  descendantsOf,
  MILLISECONDS_PER_TICK,
  readStat,
  type ProcessStat,
} from '../../linux/proc.ts';
import type { HeldCommand } from '../sampling/held-command.ts';

export const TICK_NS = 1e6 * MILLISECONDS_PER_TICK;

type Ticks = ProcessStat['reaped'];
const NO_TICKS: Ticks = { cpuTicks: 0, systemTicks: 0 };

export type Launched = Pick<HeldCommand, 'isOurChild' | 'reapedByKeeper'>;

export interface ProcTime {
  /** In nanoseconds, as is `system`. */
  used: number;
  system: number;
  /** The target's own time is in it. Once another has waited for the target, it is not. */
  hasTarget: boolean;
}

function sum(parts: Ticks[], less: Ticks): Ticks {
  const total = (key: keyof Ticks): number =>
    parts.reduce((all, part) => all + part[key], -less[key]);
  return { cpuTicks: total('cpuTicks'), systemTicks: total('systemTicks') };
}

const reapedByUs = (): Ticks => readStat(process.pid)?.reaped ?? NO_TICKS;

/** CPU time as /proc counts it: that of the living processes, and of those that they waited for. */
export class ProcClock {
  private readonly target: number;
  private readonly launched: Launched | undefined;
  /** All that we wait for is summed, and a script or the workbench may have other children. */
  private readonly seesTargetEnd: boolean;
  /** When each process that was there at first began. Parents come before their children. */
  private readonly first = new Map<number, number>();
  private readonly atStart: Ticks;
  private reapedBefore = reapedByUs();
  private ofReapedTarget: Ticks | undefined;

  constructor(target: number, launched?: Launched) {
    [this.target, this.launched] = [target, launched];
    const isOurChild = launched?.isOurChild === true;
    this.seesTargetEnd = isOurChild && isMainThread;
    const pids = [target, ...(isOurChild ? [] : descendantsOf(target))];
    // A child may be waited for between two reads. In this order here, and the other later, that
    // can only make the time seem less.
    const stats = pids.toReversed().map(readStat).toReversed();
    stats.forEach((stat, index) => stat && this.first.set(pids[index], stat.startTicks));
    this.atStart = sum(
      stats.flatMap((stat) => (stat ? [stat, stat.reaped] : [])),
      NO_TICKS,
    );
  }

  get firstCount(): number {
    return this.first.size;
  }

  /** `born` are the living processes that have been made since, oldest first. */
  read(born: Iterable<number>): ProcTime {
    const ofKeeper = this.launched?.reapedByKeeper();
    const parts: Ticks[] = ofKeeper ? [ofKeeper] : [];
    for (const [pid, startTicks] of this.first) {
      const stat = readStat(pid);
      if (stat?.startTicks === startTicks) parts.push(stat, stat.reaped);
      else this.first.delete(pid);
    }
    for (const pid of born) {
      const stat = this.first.has(pid) ? undefined : readStat(pid);
      if (stat) parts.push(stat, stat.reaped);
    }
    const isThere = this.first.has(this.target);
    if (isThere) this.reapedBefore = reapedByUs();
    else if (this.seesTargetEnd) {
      parts.push((this.ofReapedTarget ??= sum([reapedByUs()], this.reapedBefore)));
    }
    const { cpuTicks, systemTicks } = sum(parts, this.atStart);
    return {
      used: Math.round(TICK_NS * cpuTicks),
      system: Math.round(TICK_NS * systemTicks),
      hasTarget: isThere || this.seesTargetEnd,
    };
  }
}
