import { hex } from '../bytes/addresses.ts';
import { Column } from '../support/columns.ts';
import { memoized } from '../support/memoized.ts';
import type { CaptureEvent, EventOf } from './samples/events.ts';

type MappingEvent = EventOf<'mapping'>;
type OtherType = Exclude<CaptureEvent['type'], 'mapping'>;

/** Mappings of the same content. Their addresses are not compared. */
function isAlike(a: MappingEvent, b: MappingEvent): boolean {
  return (
    a.image === b.image &&
    a.problem === b.problem &&
    a.isCopy === b.isCopy &&
    a.segment?.offset === b.segment?.offset &&
    a.segment?.address === b.segment?.address
  );
}

/** Where and in which process each of many mappings was made. */
export class Occurrences {
  /** Each place is a process, a start and an end. Code that is mapped again and again shares one. */
  private readonly places = new Column(Float64Array);
  private readonly placeOf = new Column(Uint32Array);
  private readonly lastAt = memoized(() => ({ place: -1 }));
  private readonly textOf = memoized((address: number) => hex(address));

  /** Returns its index. Addresses that a number cannot hold must be those of its `like`. */
  add(pid: number, start: number, end: number): number {
    const [{ places }, last] = [this, this.lastAt(start)];
    if (
      last.place < 0 ||
      places.values[last.place] !== pid ||
      places.values[last.place + 2] !== end
    ) {
      last.place = places.push(pid);
      places.push(start);
      places.push(end);
    }
    return this.placeOf.push(last.place);
  }

  /** `like` is any event that maps the same content. */
  eventAt(index: number, time: number, like: MappingEvent): MappingEvent {
    const [{ values }, place] = [this.places, this.placeOf.values[index]];
    const [pid, start, end] = [values[place], values[place + 1], values[place + 2]];
    if (!areExact(start, end)) return { ...like, time, pid };
    return { ...like, time, pid, start: this.textOf(start), end: this.textOf(end) };
  }
}

export function areExact(start: number, end: number): boolean {
  return Math.max(start, end) <= Number.MAX_SAFE_INTEGER;
}

/** Events in order. Mappings of the same content share one, and add only a few numbers each. */
export class EventLog implements Iterable<CaptureEvent> {
  private readonly events: CaptureEvent[] = [];
  private readonly times = new Column(Float64Array);
  private readonly occurrences = new Occurrences();
  private readonly byType = new Map<OtherType, CaptureEvent[]>();
  private readonly latest = memoized<{ event?: MappingEvent }, string>(() => ({}));

  get length(): number {
    return this.events.length;
  }

  add(event: Exclude<CaptureEvent, MappingEvent>): void {
    this.events.push(event);
    if (!this.byType.get(event.type)?.push(event)) this.byType.set(event.type, [event]);
  }

  /** Returns the event that stands for all those like it. */
  addMapping(event: MappingEvent): MappingEvent {
    const [start, end] = [Number(event.start), Number(event.end)];
    const slot = areExact(start, end) ? this.latest(`${event.offset} ${event.path}`) : {};
    if (!slot.event || !isAlike(slot.event, event)) slot.event = event;
    this.events.push(slot.event);
    this.times.push(event.time);
    this.occurrences.add(event.pid, start, end);
    return slot.event;
  }

  ofType<Type extends OtherType>(type: Type): readonly EventOf<Type>[] {
    return (this.byType.get(type) ?? []) as unknown[] as EventOf<Type>[];
  }

  *[Symbol.iterator](): Generator<CaptureEvent> {
    let at = 0;
    for (const event of this.events) {
      if (event.type !== 'mapping') yield event;
      else yield this.occurrences.eventAt(at, this.times.values[at++], event);
    }
  }
}
