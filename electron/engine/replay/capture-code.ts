import { WORD_RANGE } from '../bytes/addresses.ts';
import { AddressSpace, type Mapping } from '../process/address-space.ts';
import type { Capture } from '../process/capture.ts';
import { UPPER_HALF_HIGH_WORD, type Module } from '../process/modules/module.ts';
import type { KeptRuntime } from '../process/runtime/kept-runtime.ts';
import type { Sample } from '../process/samples/sample.ts';
import { SpaceCursor } from '../process/space-cursor.ts';
import { unboxed } from '../support/columns.ts';
import type { Language } from '../unwind/language.ts';
import type { Word } from '../unwind/memory.ts';
import { PlainSteps } from '../unwind/plain-steps.ts';
import type { Runtime } from '../unwind/runtime.ts';
import type { Site, Sites } from '../unwind/sites.ts';
import type { CodeFinder } from '../unwind/thread.ts';
import { GeneratedCodeReader } from './generated-code.ts';
import { runtimesInCore } from './languages/core-runtimes.ts';
import { ProcessLanguage } from './languages/process-languages.ts';

const RECENT_BITS = 14;
/** The halves of an address, the version of its space with the kind of address, and the site's id. */
const RECENT_WORDS = 4;
/** For a process of which the capture says nothing. */
const EMPTY_SPACE = new AddressSpace(0, false);

/** What has been learnt of one address space. */
interface Survey {
  generated?: GeneratedCodeReader;
  /** How much of its history has been searched for runtimes, and which were found. */
  searched: number;
  found: Runtime[];
  /** A core names no runtimes, so we look for them. */
  inCore?: KeptRuntime[];
  /** They hold for as long as this many runtimes have been found and kept. */
  languages?: { all: ProcessLanguage[]; known: number };
}

/** Finds code in the process of one sample at a time, as it was mapped at that instant. */
export class CaptureCode implements CodeFinder {
  cursor = new SpaceCursor(EMPTY_SPACE);
  readonly plainSteps: PlainSteps | undefined;
  private survey: Survey = { searched: 0, found: [] };
  private readonly capture: Capture;
  private readonly sites: Sites;
  private readonly runtimes: readonly Runtime[];
  private readonly spaces = new Map<AddressSpace, { cursor: SpaceCursor; survey: Survey }>();
  private readonly runtimeOfModule = new Map<Module, Runtime | undefined>();
  private readonly inheritedRuntimes = new WeakMap<AddressSpace['inherited'], Runtime[]>();
  private readonly recent = new Int32Array(RECENT_WORDS << RECENT_BITS);

  constructor(
    capture: Capture,
    sites: Sites,
    runtimes: readonly Runtime[],
    takesPlainSteps: boolean,
  ) {
    if (takesPlainSteps)
      this.plainSteps = new PlainSteps(capture.arch, sites, runtimes, (at) =>
        this.cursor.binaryAt(at),
      );
    this.capture = capture;
    this.sites = sites;
    this.runtimes = runtimes;
  }

  moveTo({ pid, time }: Pick<Sample, 'pid' | 'time'>): this {
    const space = this.capture.processes.spaceAt(pid, time) ?? EMPTY_SPACE;
    if (space !== this.cursor.space)
      ({ cursor: this.cursor, survey: this.survey } = this.knownOf(space));
    this.cursor.moveTo(time);
    const { survey } = this;
    while (survey.searched < space.history.length)
      this.search(space.history[survey.searched++].mapping, survey.found);
    return this;
  }

  private search({ module }: Mapping, found: Runtime[]): void {
    if (!this.runtimeOfModule.has(module))
      this.runtimeOfModule.set(
        module,
        this.runtimes.find((each) => each.isBinary?.(module.path)),
      );
    const runtime = this.runtimeOfModule.get(module);
    if (runtime && !found.includes(runtime)) found.push(runtime);
  }

  private runtimesAmong(inherited: AddressSpace['inherited']): Runtime[] {
    let found = this.inheritedRuntimes.get(inherited);
    if (found === undefined) {
      this.inheritedRuntimes.set(inherited, (found = []));
      for (const mapping of inherited.values()) this.search(mapping, found);
    }
    return [...found];
  }

  private knownOf(space: AddressSpace): { cursor: SpaceCursor; survey: Survey } {
    let known = this.spaces.get(space);
    if (known === undefined) {
      known = {
        cursor: new SpaceCursor(space),
        survey: { searched: 0, found: this.runtimesAmong(space.inherited) },
      };
      this.spaces.set(space, known);
    }
    return known;
  }

  /** The runtimes of a process whose structures can be read. */
  keptIn(space: AddressSpace): readonly KeptRuntime[] {
    const { capture } = this;
    if (capture.start.backend !== 'core') return space.runtimes;
    const { survey } = this.knownOf(space);
    return (survey.inCore ??= runtimesInCore(capture, new SpaceCursor(space).moveTo(Infinity)));
  }

  get version(): number {
    return this.cursor.version;
  }

  get generated(): GeneratedCodeReader {
    return (this.survey.generated ??= new GeneratedCodeReader(this.capture, this.cursor));
  }

  /** Those whose binaries the process maps, at any time. */
  get running(): readonly Runtime[] {
    return this.survey.found;
  }

  runs(runtime: Runtime): boolean {
    return this.running.includes(runtime);
  }

  get time(): number {
    return this.cursor.time;
  }

  get languages(): readonly ProcessLanguage[] {
    const { survey, capture, cursor } = this;
    const kept = this.keptIn(cursor.space);
    const known = survey.found.length + kept.length;
    if (survey.languages?.known === known) return survey.languages.all;
    const isCore = capture.start.backend === 'core';
    const all = this.runtimes.flatMap((runtime) => {
      const { language } = runtime;
      const own = kept.find((each) => each.language === language?.id);
      const isSought = own !== undefined || (!isCore && this.runs(runtime));
      return language && isSought ? [new ProcessLanguage(language, own)] : [];
    });
    return (survey.languages = { all, known }).all;
  }

  runtimeOf(language: Language): KeptRuntime | undefined {
    return this.languages.find((each) => each.language === language)?.kept;
  }

  siteAt(low: number, high: number, isReturn: boolean): Site | undefined {
    const { recent } = this;
    const tag = (this.cursor.version << 1) | (isReturn ? 1 : 0);
    const at = RECENT_WORDS * (Math.imul(low ^ (tag << 12), 0x9e3779b1) >>> (32 - RECENT_BITS));
    if (recent[at] === low && recent[at + 1] === high && recent[at + 2] === tag) {
      return this.sites.all[recent[at + 3]];
    }
    const site = this.find((low >>> 0) + (high >>> 0) * WORD_RANGE, isReturn);
    // Generated code is replaced without a new mapping.
    if (site?.module.kind === 'file') {
      recent[at] = low;
      recent[at + 1] = high;
      recent[at + 2] = tag;
      recent[at + 3] = site.id;
    }
    return site;
  }

  private find(address: number, isReturn: boolean): Site | undefined {
    // A call may be the last instruction of its mapping.
    const mapping = this.cursor.find(isReturn ? address - 1 : address);
    return mapping && this.sites.at(mapping.module, unboxed(address - mapping.origin), isReturn);
  }

  unmappedSite({ low, high, value }: Word): Site {
    const { unmapped, unmappedHigh } = this.capture.modules;
    return high >>> 0 >= UPPER_HALF_HIGH_WORD
      ? this.sites.at(unmappedHigh, upperHalfOffset(low >>> 0, high >>> 0), false)
      : this.sites.at(unmapped, value, false);
  }

  /** A frame of the sample's stack in the kernel, counted from the leaf. */
  kernelSite({ chain }: Sample, depth: number): Site {
    return this.kernelSiteAt(chain[2 * depth], chain[2 * depth + 1], depth > 0);
  }

  kernelSiteAt(low: number, high: number, isReturn: boolean): Site {
    return this.sites.at(this.capture.modules.kernel, upperHalfOffset(low, high), isReturn);
  }
}

function upperHalfOffset(low: number, high: number): number {
  return (high - UPPER_HALF_HIGH_WORD) * WORD_RANGE + low;
}
