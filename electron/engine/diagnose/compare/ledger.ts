/** Adds up the verdicts on samples, by function and by module. */
import type { Module } from '../../process/modules/module.ts';
import { SiteLocation } from '../../replay/site-location.ts';
import type { Site } from '../../unwind/sites.ts';
import { DOUBTS, effectOf, isDoubt, remedyOfDoubt, type Cause, type Doubt } from './causes.ts';
import type { Cures } from './cures.ts';
import type { Judge } from './judge.ts';
import type { NamedSites } from './named-sites.ts';
import { Repairs, Tally } from './repairs.ts';

interface Blame {
  function: string;
  module: string;
  samples: number;
  /** A sample to look at, and the function's frame in it, counted from the leaf. */
  example: number;
  frame: number;
  message: string;
}

export interface Culprit extends Blame {
  cause: Cause;
  remedy: string;
}

export interface Doubted extends Blame {
  reason: Doubt;
  remedy: string | null;
}

export interface ModuleCulprit extends Omit<Blame, 'function' | 'message'> {
  path: string;
  functions: number;
  /** Those of its samples that rebuilding it would put right: they have no other fault. */
  repairs: number;
  remedy: string;
}

export interface Verdicts {
  /** Each is in `agree`, in `undecided`, or with one culprit. */
  samples: number;
  agree: number;
  /** Those of `agree` that lack the start-up frames, beyond `main` or a thread's function. */
  withoutStartUp: number;
  undecided: number;
  /** Wrong stacks that look whole: they skip a frame, and still reach the root. */
  silent: number;
  culprits: Culprit[];
  modules: ModuleCulprit[];
  doubts: Doubted[];
}

interface Entry {
  name: string;
  module: Module;
  verdict: Cause | Doubt;
  /** They can differ from one of the function's instructions to the next. */
  remedies: Tally;
  samples: number;
  example: number;
  frame: number;
}

const NOWHERE = '[no user stack]';

function sum<T>(items: T[], value: (item: T) => number): number {
  return items.reduce((total, item) => total + value(item), 0);
}

function blame({ name, module, samples, example, frame }: Entry): Omit<Blame, 'message'> {
  return { function: name, module: module.name, samples, example, frame };
}

/** `entries` are the module's, largest first. */
function moduleCulprit(entries: Entry[], repairs: Repairs, allSamples: number): ModuleCulprit {
  const [{ module, example, frame }] = entries;
  const samples = sum(entries, (entry) => entry.samples);
  return {
    module: module.name,
    path: module.path,
    samples,
    functions: new Set(entries.map(({ name }) => name)).size,
    repairs: repairs.repaired,
    example,
    frame,
    remedy: repairs.remedy(samples, allSamples),
  };
}

export class Ledger {
  private readonly counts = { samples: 0, agree: 0, withoutStartUp: 0, silent: 0 };
  private readonly entries = new Map<string, Entry>();
  private readonly names = new Map<Site, string>();
  private readonly repairs = new Map<Module, Repairs>();
  private readonly cures: Cures;

  constructor(cures: Cures) {
    this.cures = cures;
  }

  private nameOf(site: Site): string {
    if (!this.names.has(site)) {
      const location = new SiteLocation(site, true);
      this.names.set(site, location.named?.name ?? location.entryLabel);
    }
    return this.names.get(site) ?? '';
  }

  add(judge: Judge, index: number, names: NamedSites): void {
    const { verdict, frame, tables, pointers } = judge;
    const { counts } = this;
    counts.samples++;
    if (verdict === 'agree') {
      counts.agree++;
      if (pointers.depth < tables.depth) counts.withoutStartUp++;
      return;
    }
    const site = tables.depth > 0 ? tables.frames[frame] : undefined;
    const [name, module] = site
      ? [this.nameOf(names.of(tables, frame)), site.module]
      : [NOWHERE, tables.replay.capture.modules.unmapped];
    const key = `${module.id} ${verdict} ${name}`;
    let entry = this.entries.get(key);
    if (entry === undefined) {
      entry = { name, module, verdict, remedies: new Tally(), samples: 0, example: index, frame };
      this.entries.set(key, entry);
    }
    entry.samples++;
    if (isDoubt(verdict)) {
      const remedy = remedyOfDoubt(verdict, site, pointers.unwinder.follows === 'kernel-fp');
      if (remedy !== null) entry.remedies.add(remedy);
      return;
    }
    const cure = this.cures.of(tables.frames[frame], verdict);
    entry.remedies.add(cure.remedy);
    this.repairsOf(module).add(judge, cure);
    if (judge.looksWhole) counts.silent++;
  }

  private repairsOf(module: Module): Repairs {
    let repairs = this.repairs.get(module);
    if (repairs === undefined)
      this.repairs.set(module, (repairs = new Repairs(module, this.cures)));
    return repairs;
  }

  get verdicts(): Verdicts {
    const ranked = [...this.entries.values()].sort(
      (a, b) => b.samples - a.samples || a.example - b.example,
    );
    const [culprits, doubts]: [Culprit[], Doubted[]] = [[], []];
    const byModule = new Map<Module, Entry[]>();
    for (const entry of ranked) {
      const { verdict, module } = entry;
      const [remedy] = entry.remedies.commonest;
      if (isDoubt(verdict)) {
        doubts.push({
          ...blame(entry),
          reason: verdict,
          message: DOUBTS[verdict],
          remedy: remedy || null,
        });
      } else {
        culprits.push({ ...blame(entry), cause: verdict, message: effectOf(verdict), remedy });
        if (!byModule.get(module)?.push(entry)) byModule.set(module, [entry]);
      }
    }
    const modules = Array.from(byModule, ([module, entries]) =>
      moduleCulprit(entries, this.repairsOf(module), this.counts.samples),
    );
    modules.sort((a, b) => b.samples - a.samples);
    return {
      ...this.counts,
      undecided: sum(doubts, ({ samples }) => samples),
      culprits,
      modules,
      doubts,
    };
  }
}
