import { lastAtOrBefore } from '../../support/columns.ts';
import type { Module } from '../modules/module.ts';
import type { EventOf } from '../samples/events.ts';
import { RuntimeFault } from './faults.ts';
import { Layout } from './layout.ts';
import { KeptObject, type TargetMemory } from './target-memory.ts';

/** By key, in the order in which they were read. */
export class KeptObjects {
  /** Every version, in the order of reading. */
  readonly changes: { key: string; before: KeptObject | undefined; after: KeptObject }[] = [];
  private readonly byKey = new Map<string, KeptObject[]>();

  add(event: EventOf<'runtime-object'>): void {
    const object = new KeptObject(event);
    const versions = this.byKey.get(event.key);
    this.changes.push({ key: event.key, before: versions?.at(-1), after: object });
    if (!versions?.push(object)) this.byKey.set(event.key, [object]);
  }

  get isEmpty(): boolean {
    return this.byKey.size === 0;
  }

  versionsOf(key: string): readonly KeptObject[] {
    return this.byKey.get(key) ?? [];
  }

  /** Which version the first look after a sample of that time found. */
  indexAt(key: string, time: number): number {
    const versions = this.versionsOf(key);
    return Math.max(
      0,
      lastAtOrBefore(versions.length, (index) => versions[index].since, time - 1),
    );
  }
}

type Found = Pick<EventOf<'runtime'>, 'language' | 'layout' | 'problem'>;

/** All that a capture holds of one language's runtime in one process. */
export class KeptRuntime {
  readonly language: string;
  /** The runtime's own binary. */
  readonly module: Module | undefined;
  /** What the recorder read after the samples. */
  readonly later = new KeptObjects();
  /** Where there is a core, every object is read from that. */
  readonly core: TargetMemory | undefined;
  readonly layoutOrFault: Layout | RuntimeFault;
  private readonly found: Found;
  private readonly instant: KeptObjects;

  constructor(found: Found, module: Module | undefined, instant: KeptObjects, core?: TargetMemory) {
    [this.found, this.module, this.instant, this.core] = [found, module, instant, core];
    this.language = found.language;
    this.layoutOrFault = found.layout
      ? new Layout(found.layout)
      : new RuntimeFault('unknown-version', found.problem ?? 'Its layout is not known.');
  }

  forked(): KeptRuntime {
    return new KeptRuntime(this.found, this.module, this.instant);
  }

  /** What the recorder found under a key at its first look after a sample of that time. */
  objectAt(key: string, time: number): TargetMemory | undefined {
    return this.core ?? this.later.versionsOf(key).at(this.later.indexAt(key, time));
  }

  /** What a read program sent under a key. */
  objectSent(key: number): TargetMemory | undefined {
    return this.core ?? this.instant.versionsOf(key.toString(16)).at(0);
  }
}
