import { memoized } from '../support/memoized.ts';
import type { CaptureEvent, EventOf } from './samples/events.ts';

type MappingEvent = EventOf<'mapping'>;
type OtherType = Exclude<CaptureEvent['type'], 'mapping'>;

/** How many different mappings are recognised at one address. */
const MOST_AT_ONE_START = 8;

function isAlike(a: MappingEvent, b: MappingEvent): boolean {
  return (
    a.end === b.end &&
    a.image === b.image &&
    a.offset === b.offset &&
    a.path === b.path &&
    a.problem === b.problem &&
    a.isCopy === b.isCopy &&
    a.segment?.offset === b.segment?.offset &&
    a.segment?.address === b.segment?.address
  );
}

/** Events in order. Of a mapping that is made again, or by another process, only the time and the id are kept. */
export class EventLog implements Iterable<CaptureEvent> {
  private readonly events: CaptureEvent[] = [];
  /** Two for each mapping. */
  private readonly timesAndIds: number[] = [];
  private readonly byType = new Map<OtherType, CaptureEvent[]>();
  private readonly recentAt = memoized<MappingEvent[], string>(() => []);

  get length(): number {
    return this.events.length;
  }

  add(event: Exclude<CaptureEvent, MappingEvent>): void {
    this.events.push(event);
    if (!this.byType.get(event.type)?.push(event)) this.byType.set(event.type, [event]);
  }

  /** Returns the event that stands for all those like it. */
  addMapping(event: MappingEvent): MappingEvent {
    const recent = this.recentAt(event.start);
    const first = recent.find((each) => isAlike(each, event)) ?? event;
    if (first === event && recent.push(event) > MOST_AT_ONE_START) recent.shift();
    this.events.push(first);
    this.timesAndIds.push(event.time, event.pid);
    return first;
  }

  ofType<Type extends OtherType>(type: Type): readonly EventOf<Type>[] {
    return (this.byType.get(type) ?? []) as unknown[] as EventOf<Type>[];
  }

  *[Symbol.iterator](): Generator<CaptureEvent> {
    const { timesAndIds } = this;
    let at = 0;
    for (const event of this.events) {
      if (event.type !== 'mapping') yield event;
      else yield { ...event, time: timesAndIds[at++], pid: timesAndIds[at++] };
    }
  }
}
