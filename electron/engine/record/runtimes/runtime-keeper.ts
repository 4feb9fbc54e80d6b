/** Finds the runtimes of the recorded processes, and keeps what their frames will be read from. */
import type { Architecture } from '../../arch/rules/architecture.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { originOf, placeMapping } from '../../elf/placement.ts';
import type { ReportedMapping } from '../../linux/mapped-paths.ts';
import type { CaptureWriter } from '../../process/file/writer.ts';
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import { Layout } from '../../process/runtime/layout.ts';
import type { ReadProgram } from '../../process/runtime/read-program.ts';
import { Structures } from '../../process/runtime/structures.ts';
import { InstantMemory, KeptObject } from '../../process/runtime/target-memory.ts';
import type { EventOf } from '../../process/samples/events.ts';
import { RegisterAbi, type Sample } from '../../process/samples/sample.ts';
import { findLayout } from '../../runtimes/find-layout.ts';
import { LANGUAGES } from '../../runtimes/runtimes.ts';
import { attempt } from '../../support/errors.ts';
import type { Regions } from '../../support/regions.ts';
import type { Collector, Language } from '../../unwind/language.ts';
import { LiveMemory } from '../sampling/live-memory.ts';
import { MOST_KEYS, ObjectKeeper } from './object-keeper.ts';
import type { ScriptKeeper } from './script-keeper.ts';

interface Found {
  language: Language;
  elf: ElfFile;
  image: number | undefined;
  origin: number;
  time: number;
  /** Undefined until it has been read, and null if it cannot be. */
  layout?: Layout | null;
  program?: ReadProgram;
  reading?: { objects: ObjectKeeper; collector: Collector };
}

interface Process {
  memory: LiveMemory;
  runtimes: Found[];
}

export interface RuntimeHost {
  arch: Architecture;
  writer: CaptureWriter;
  now: () => number;
  generatedIn(pid: number): Regions;
  claim(pid: number, start: number, end: number): void;
  /** Absent if binaries are not kept either. */
  scripts?: ScriptKeeper;
  needsCopy(pid: number, start: number, end: number, isNeeded: boolean): void;
  /** An empty program takes the last one back. */
  setProgram(pid: number, program: ReadProgram, language?: Language): void;
}

/** The usual lag is a tenth of this. */
const NOTABLE_LAG_NS = 1e9;

export class RuntimeKeeper {
  objectsWritten = 0;
  private slowest = { lag: 0, title: '' };
  private readonly host: RuntimeHost;
  private readonly languages = new WeakMap<ElfFile, Language[]>();
  private readonly processes = new Map<number, Process>();
  /** Those that this batch of records has looked into. */
  private readonly opened = new Set<Process>();
  private readonly sentKeys = new Set<string>();

  constructor(host: RuntimeHost) {
    this.host = host;
  }

  noteMapping(
    mapping: ReportedMapping,
    elf: ElfFile,
    image: number | undefined,
    time: number,
  ): void {
    const { pid, path } = mapping;
    const languages =
      this.languages.get(elf) ??
      LANGUAGES.filter((each) => attempt(() => each.recognises(elf, path)));
    this.languages.set(elf, languages);
    for (const language of languages) {
      const placed = placeMapping(elf, mapping);
      const process = this.processes.get(pid) ?? { memory: new LiveMemory(pid), runtimes: [] };
      if (!placed || process.runtimes.some((each) => each.language === language)) continue;
      this.processes.set(pid, process);
      const found = { language, elf, image, origin: originOf(placed, elf.base), time };
      process.runtimes.push(found);
      this.readLayout(pid, this.open(process), found);
    }
  }

  private open(process: Process): Process {
    if (!this.opened.has(process))
      for (const { reading } of process.runtimes) reading?.objects.beginBatch();
    this.opened.add(process);
    return process;
  }

  private readLayout(pid: number, process: Process, found: Found): void {
    const { language, elf, origin, image, time } = found;
    const { arch, writer } = this.host;
    const facts = findLayout(language, { elf, arch, origin, memory: process.memory });
    if (facts === undefined) return;
    writer.addEvent({ type: 'runtime', time, pid, image, ...facts });
    const layout = (found.layout = facts.layout ? new Layout(facts.layout) : null);
    const program = layout && orFault(() => language.readProgram?.(layout, arch));
    if (program && !(program instanceof RuntimeFault)) found.program = program;
    this.begin(pid, process, found);
  }

  private begin(pid: number, { memory, runtimes }: Process, found: Found): void {
    const { language, layout, program } = found;
    const { arch, writer, now } = this.host;
    if (program && runtimes.every((each) => each === found || !each.program))
      this.host.setProgram(pid, program, language);
    if (!layout || !language.createCollector) return;
    const structures = new Structures(layout, memory);
    const objects = new ObjectKeeper(
      { language: language.id, pid },
      arch,
      structures,
      writer,
      now,
      {
        generated: () => this.host.generatedIn(pid),
        claim: (start, end) => this.host.claim(pid, start, end),
        needsCopy: (start, end, isNeeded) => this.host.needsCopy(pid, start, end, isNeeded),
      },
    );
    objects.beginBatch();
    const collector = orFault(() => language.createCollector?.(objects));
    if (collector && !(collector instanceof RuntimeFault)) found.reading = { objects, collector };
  }

  fork(pid: number, parentPid: number, time: number): void {
    this.forget(pid);
    const runtimes = this.processes.get(parentPid)?.runtimes.map((each) => ({ ...each, time }));
    if (runtimes === undefined) return;
    const process = { memory: new LiveMemory(pid), runtimes };
    this.processes.set(pid, process);
    for (const found of runtimes) this.begin(pid, this.open(process), found);
  }

  forget(pid: number): void {
    if (this.processes.get(pid)?.runtimes.some(({ program }) => program))
      this.host.setProgram(pid, []);
    this.processes.delete(pid);
  }

  examine(sample: Sample): void {
    const { pid, tid, runtimeWords } = sample;
    const process = this.processes.get(pid);
    if (process === undefined || sample.abi !== RegisterAbi.bits64) return;
    this.open(process).memory.threads = [tid, pid];
    for (const found of process.runtimes) {
      if (found.layout === undefined) this.readLayout(pid, process, found);
      const { reading } = found;
      if (reading === undefined) continue;
      reading.objects.seen = sample.time;
      const lag = this.host.now() - sample.time;
      if (lag > this.slowest.lag) this.slowest = { lag, title: found.language.title };
      const instant = runtimeWords.count > 0 ? new InstantMemory(runtimeWords) : undefined;
      const { writes } = reading.objects;
      orFault(() => reading.collector.examine(sample, instant));
      this.objectsWritten += reading.objects.writes - writes;
    }
  }

  get lagNote(): string | undefined {
    const { lag, title } = this.slowest;
    if (lag < NOTABLE_LAG_NS) return undefined;
    return `The recorder fell up to ${(lag / 1e9).toFixed(1)} s behind the samples, so frames of ${title} that had gone by then are unnamed. It needs more CPU time, or a lower rate of sampling.`;
  }

  /** Each CPU sends an object when it first meets it. */
  addSent(event: EventOf<'runtime-object'>, pid: number): void {
    if (this.sentKeys.has(event.key)) return;
    if (this.sentKeys.size >= MOST_KEYS) this.sentKeys.clear();
    this.sentKeys.add(event.key);
    this.host.writer.addEvent(event);
    const { language, layout } =
      this.processes.get(pid)?.runtimes.find(({ program }) => program) ?? {};
    const [{ scripts }, first] = [this.host, event.reads.at(0)];
    if (!scripts || !layout || !first) return;
    const structures = new Structures(layout, new KeptObject(event));
    const script = orFault(() => language?.scriptOf?.(structures, Number(first[0])));
    if (typeof script === 'string') scripts.keep(pid, script);
  }

  /** Later samples have the memory read anew. */
  close(): void {
    for (const { memory } of this.opened) memory.close();
    this.opened.clear();
  }
}
