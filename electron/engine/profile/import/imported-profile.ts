import { placeMapping, type Placed } from '../../elf/placement.ts';
import { Module } from '../../process/modules/module.ts';
import type { Column } from '../../support/columns.ts';
import { UserError } from '../../support/errors.ts';
import { requireHeap } from '../../support/heap.ts';
import type { PrefixTree } from '../../support/prefix-tree.ts';
import type { Work } from '../../support/work.ts';
import type { FileSearch } from '../../symbols/search/file-search.ts';
import type {
  Label,
  ProfileFacts,
  Program,
  SampleType,
  StackProfile,
} from '../model/stack-profile.ts';
import type { DropRule } from './drop-rule.ts';
import { ForeignModule, type FileTrust } from './foreign-module.ts';
import { ImportedLocation } from './imported-location.ts';
import type { ParsedLocation, ParsedMapping, ParsedProfile } from './parsed-profile.ts';
import { prune, WHOLE } from './prune.ts';

const nowhere = (): null => null;

/** For what can be done only with a capture. */
export function onlyStacks(name: string): UserError {
  return new UserError(
    `${name} holds only stacks, without the registers and memory that they came from.`,
    'Record the process with `unspool record` or `perf record --call-graph dwarf`.',
  );
}

/** A parsed profile with the files that can name it. Another is made when more files arrive. */
export class ImportedProfile implements StackProfile {
  readonly parsed: ParsedProfile;
  stacks: PrefixTree;
  stack: Column<Int32Array>;
  readonly sampleCount: number;
  readonly sampleTypes: SampleType[];
  readonly defaultType: number;
  readonly facts: ProfileFacts;
  /** By id. The first two are for addresses in no mapping, and for names with no address. */
  readonly modules = [new Module(0, 'unmapped', '[unknown]'), new Module(1, 'unmapped', '')];
  readonly moduleRanks = new Map<string, number>();
  private dropWarnings: string[] = [];
  private readonly search: FileSearch;
  private readonly trust: FileTrust;
  /** Each is made when it is first asked for. */
  private readonly locations: (ImportedLocation | undefined)[];
  private readonly byMapping = new Map<ParsedMapping, Module>();
  private readonly byFile = new Map<string, Module>();
  private readonly placements = new Map<ParsedMapping, Placed>();
  /** The modules that had to be asked for a name, each with our doubts about its mappings. */
  private readonly needed = new Map<Module, Set<string>>();

  constructor(parsed: ParsedProfile, search: FileSearch, trust: FileTrust) {
    this.parsed = parsed;
    this.search = search;
    this.trust = trust;
    this.stacks = parsed.stacks;
    this.stack = parsed.stack;
    this.sampleCount = parsed.stack.length;
    this.sampleTypes = parsed.sampleTypes;
    this.defaultType = parsed.defaultType;
    this.facts = parsed.facts;
    this.locations = new Array<ImportedLocation | undefined>(parsed.locations.length);
    for (const location of parsed.locations) {
      const module = this.moduleOf(location);
      const isNeeded =
        location.frames.length === 0 && module instanceof ForeignModule && module.isSought;
      if (isNeeded && !this.needed.has(module)) this.needed.set(module, new Set());
    }
  }

  private link(location: ParsedLocation): ImportedLocation {
    const { mapping } = location;
    requireHeap('The profile');
    const module = this.moduleOf(location);
    return new ImportedLocation(
      location,
      module,
      mapping && !mapping.isPathOnly ? () => this.place(mapping, module) : nowhere,
    );
  }

  private moduleOf({ address, mapping }: ParsedLocation): Module {
    if (mapping === null) return this.modules[address === null ? 1 : 0];
    let module = this.byMapping.get(mapping);
    if (module === undefined) {
      requireHeap('The profile');
      this.byMapping.set(mapping, (module = this.moduleFor(mapping)));
    }
    return module;
  }

  private moduleFor(mapping: ParsedMapping): Module {
    const { path, buildId } = mapping;
    if (path === '' && buildId === null) return this.modules[0];
    const key = `${buildId} ${path}`;
    let module = this.byFile.get(key);
    if (module === undefined) {
      const id = this.modules.length;
      if (path.startsWith('[kernel')) module = new Module(id, 'kernel', path);
      else if (/^(\[(?!vdso)|\/\/anon)/.test(path)) module = new Module(id, 'anonymous', path);
      else
        module = new ForeignModule(
          id,
          mapping,
          this.search,
          mapping.isPathOnly ? 'none' : this.trust,
        );
      this.modules.push(module);
      this.byFile.set(key, module);
    }
    return module;
  }

  private place(mapping: ParsedMapping, module: Module): Placed {
    let placed = this.placements.get(mapping);
    if (placed === undefined) {
      const { start, end, offset, segment = null, isInferred = false } = mapping;
      placed = { start, end, offset, segment, isInferred };
      const elf = segment ? undefined : module.names?.elf;
      const found = elf && placeMapping(elf, mapping);
      const doubts = this.needed.get(module);
      if (elf && !found) {
        doubts?.add(
          `${elf.name} is not used: none of its segments fits the profile's mapping of ${module.path}. Supply the binary itself.`,
        );
      } else if (elf && found?.isInferred) {
        doubts?.add(
          `The profile does not give the load segment of ${module.name}, so it was inferred from ${elf.name}.`,
        );
      }
      this.placements.set(mapping, (placed = found ?? placed));
    }
    return placed;
  }

  /** Those whose files its stacks need. */
  get neededModules(): Module[] {
    return [...this.needed.keys()];
  }

  location(id: number): ImportedLocation {
    return (this.locations[id] ??= this.link(this.parsed.locations[id]));
  }

  /** Applies the profile's `drop_frames`, which must wait until files have named its addresses. */
  *dropFrames(rule: DropRule): Work<void> {
    const cuts = yield* rule.findCuts(this.parsed.locations.length, (id) =>
      this.location(id).frames(),
    );
    this.dropWarnings = rule.warnings;
    if (cuts.size === 0) return;
    const pruned = yield* prune(this.parsed, cuts);
    for (const [id, cut] of cuts)
      if (cut !== WHOLE) this.locations[id] = this.location(id).withoutInner(cut);
    [this.stacks, this.stack] = [pruned.stacks, pruned.stack];
  }

  programOf(): Program | undefined {
    return this.parsed.program;
  }

  value(sample: number, type: number): number {
    return this.parsed.value(sample, type);
  }

  labels(sample: number): Label[] {
    return this.parsed.labels.get(sample) ?? [];
  }

  warnings(): string[] {
    const aboutFiles = [...this.needed].flatMap(([module, doubts]) => [
      ...module.warnings,
      ...doubts,
    ]);
    return [...this.parsed.warnings, ...this.dropWarnings, ...aboutFiles];
  }

  close(): void {
    for (const module of this.modules) module.close();
  }
}
