import { lastAtOrBefore } from '../support/columns.ts';
import { AddressSpace } from './address-space.ts';
import type { EventOf } from './samples/events.ts';
import { SpaceCursor } from './space-cursor.ts';

const FEW = 8;

function indexAt(values: { since: number }[], time: number): number {
  const last = values.length - 1;
  return values[last].since <= time ? last : lastAtOrBefore(last, (at) => values[at].since, time);
}

/** What was true of each id from some moment on. Ids are reused, and programs exec. */
class History<T extends { since: number }> {
  private readonly byId = new Map<number, T[]>();

  add(id: number, value: T): T {
    const values = this.byId.get(id);
    const at = values ? indexAt(values, value.since) + 1 : 0;
    // An array that grows in place takes room for many more, and most ids have one or two.
    if (values && values.length > FEW) values.splice(at, 0, value);
    else this.byId.set(id, values?.toSpliced(at, 0, value) ?? [value]);
    return value;
  }

  after(id: number, time: number): T | undefined {
    const values = this.byId.get(id);
    return values?.at(indexAt(values, time) + 1);
  }

  at(id: number, time: number): T | undefined {
    const values = this.byId.get(id);
    if (values === undefined) return undefined;
    const index = indexAt(values, time);
    return index < 0 ? undefined : values[index];
  }
}

/** The recorded processes and threads over time. */
export class Processes {
  private readonly spaces = new History<AddressSpace>();
  private readonly names = new History<{ since: number; name: string }>();
  /** For the processes that have forked, or mapped generated code. */
  private readonly cursors = new WeakMap<AddressSpace, SpaceCursor>();

  spaceAt(pid: number, time: number): AddressSpace | undefined {
    return this.spaces.at(pid, time);
  }

  /** When another space takes over that process id. */
  spaceLastsUntil(pid: number, time: number): number {
    return this.spaces.after(pid, time)?.since ?? Infinity;
  }

  /** The space that an event is about. A process that was running from the start has had none yet. */
  spaceFor({ pid, time }: { pid: number; time: number }): AddressSpace {
    return this.spaceAt(pid, time) ?? this.addSpace(pid, new AddressSpace(0, false));
  }

  private addSpace(pid: number, space: AddressSpace): AddressSpace {
    space.pid = pid;
    return this.spaces.add(pid, space);
  }

  private cursorOn(space: AddressSpace): SpaceCursor {
    const cursor = this.cursors.get(space) ?? new SpaceCursor(space);
    this.cursors.set(space, cursor);
    return cursor;
  }

  /** A JIT that makes its pages writable and executable in turn reports the same range without end. */
  isRepeat(event: EventOf<'mapping'>): boolean {
    if (event.image !== undefined || event.problem !== undefined) return false;
    const cursor = this.cursorOn(this.spaceFor(event)).moveTo(Infinity);
    return cursor.isGenerated(Number(event.start), Number(event.end));
  }

  threadName(tid: number, time: number): string {
    return this.names.at(tid, time)?.name ?? '';
  }

  fork({ time, pid, tid, parentPid, parentTid }: EventOf<'fork'>): void {
    this.names.add(tid, { since: time, name: this.threadName(parentTid, time) });
    if (pid === parentPid) return;
    const parent = this.spaceFor({ pid: parentPid, time });
    const inherited = this.cursorOn(parent).moveTo(time).share();
    const child = this.addSpace(pid, new AddressSpace(time, false, inherited));
    child.runtimes = parent.runtimes.map((runtime) => runtime.forked());
  }

  rename({ time, pid, tid, name, exec }: EventOf<'name'>): void {
    this.names.add(tid, { since: time, name });
    if (exec) this.addSpace(pid, new AddressSpace(time, true));
  }
}
