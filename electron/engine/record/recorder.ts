import { askingUser } from '../linux/asking-user.ts';
import { descendantsOf, type ProcMapping } from '../linux/proc.ts';
import { timeWarnings } from '../process/cpu-account.ts';
import { CAPTURE_MODE, CaptureWriter } from '../process/file/writer.ts';
import type { EventOf } from '../process/samples/events.ts';
import { descriptorShortage, errorCode, UserError } from '../support/errors.ts';
import { OutputFile, type ByteSink } from '../support/output-file.ts';
import { finishInSlices, type Work } from '../support/work.ts';
import { BlindSpots } from './blind-spots.ts';
import { CodeKeeper } from './code-keeper.ts';
import { ImageKeeper } from './image-keeper.ts';
import { JitKeeper } from './jit-keeper.ts';
import { FileKeeper } from './keeping/file-keeper.ts';
import { makeLastCopies, type CopyingHook } from './last-copies.ts';
import { Pacer } from './pacer.ts';
import { hostArchitecture } from './perf/access.ts';
import { RuntimeKeeper } from './runtimes/runtime-keeper.ts';
import { ScriptKeeper } from './runtimes/script-keeper.ts';
import { SamplerSetup, type Closing } from './sampler-setup.ts';
import { withReserve } from './sampling/descriptor-reserve.ts';
import type { Ask } from './sampling/elevation.ts';
import { holdCommand, type HeldCommand } from './sampling/held-command.ts';
import type { CommandHooks } from './sampling/keeper.ts';
import type { Sampler } from './sampling/sampler.ts';
import type { RecordSettings } from './sampling/settings.ts';
import { findProcess, type Target } from './sampling/target.ts';
import { startEvent } from './start-event.ts';
import { stoppedEarly, unlessStopped } from './stopped-early.ts';
import { TimeKeeper } from './time/time-keeper.ts';
import { Transcriber } from './transcriber.ts';
import type { WallClock } from './wall/wall-clock.ts';

/** With the time for chores, well within the quarter second that a killed recorder may lose. */
const FLUSH_INTERVAL_MS = 50;
const CHORES_MS = 25;
const BRIEF_MS = 5;
const JIT_NAMES_MS = 15;
const MOST_LISTED = 20;
const CHECK_INTERVAL_NS = 500e6;
const CHECK_EFFORT = 0.1;

export interface RecordHooks extends CommandHooks {
  /** Abort it with a sentence that says why. */
  stop: AbortSignal;
  /** Takes the capture in place of a file at the output's path. It is the caller's to close. */
  sink?: ByteSink;
  /** Takes the place of a terminal, if the sampler needs rights that we lack. */
  ask?: Ask;
  /** Sampling has begun, and the capture is at its path. */
  onStart?(pid: number): void;
  onNote?(text: string): void;
  onProgress?(samples: number, lost: number): void;
  /** Sampling has ended, and the copying of binaries is taking a while. */
  onCopying?: CopyingHook;
}

export interface RecordSummary {
  pid: number;
  samples: number;
  lost: number;
  bytes: number;
  seconds: number;
  /** Why it ended, as a sentence. */
  reason: string;
  /** A command that we launched outlived the recording, and was left alone. */
  leftRunning: boolean;
  /** About CPU time that the samples miss, and time spent waiting. */
  warnings: string[];
}

/** Records until the time is up, the target exits or `hooks.stop` fires. */
export async function record(settings: RecordSettings, hooks: RecordHooks): Promise<RecordSummary> {
  const cleanups: (() => void)[] = [];
  const closing = <T extends { close(): void }>(resource: T): T => {
    cleanups.unshift(() => resource.close());
    return resource;
  };
  const wanted = settings.target;
  const isWatched = settings.backend === 'ptrace' || settings.wall === true;
  const held = 'command' in wanted ? await holdCommand(wanted, hooks, isWatched) : undefined;
  try {
    const target = held ?? findProcess('pid' in wanted ? wanted.pid : 0);
    const setup = new SamplerSetup(settings, closing);
    const sink =
      hooks.sink ?? closing(new OutputFile(settings.output, CAPTURE_MODE, { owner: askingUser() }));
    await unlessStopped(finishInSlices(setup.foresee(target), { signal: hooks.stop }), hooks.stop);
    if (hooks.ask) await setup.askForRights(hooks.ask, hooks.stop);
    const recorder = new Recorder(settings, { ...hooks, sink }, setup, target, closing);
    await recorder.start(held);
    return await recorder.run();
  } finally {
    for (const cleanup of cleanups) cleanup();
    await held?.close();
  }
}

class Recorder {
  private readonly settings: RecordSettings;
  private readonly hooks: RecordHooks;
  private readonly target: Target;
  private readonly file: ByteSink;
  private readonly writer: CaptureWriter;
  private readonly images: ImageKeeper;
  private readonly jit: JitKeeper;
  private readonly code: CodeKeeper;
  private readonly runtimes: RuntimeKeeper;
  private readonly began: EventOf<'start'>;
  private readonly time: TimeKeeper | undefined;
  private readonly wall: WallClock | undefined;
  private readonly transcriber: Transcriber;
  private readonly sampler: Sampler;
  private readonly blindSpots = new BlindSpots((text) => this.note(text));
  private readonly notes: string[] = [];
  private readonly pacer: Pacer;
  /** The batch of records in which the recording's end found us. */
  private unfinished: Work<void> | undefined;
  private writtenUntil = 0;

  constructor(
    settings: RecordSettings,
    hooks: RecordHooks & { sink: ByteSink },
    setup: SamplerSetup,
    target: Target & Partial<Pick<HeldCommand, 'watcher'>>,
    closing: Closing,
  ) {
    this.settings = settings;
    this.hooks = hooks;
    this.target = target;
    this.pacer = new Pacer(hooks.stop);
    this.notes.push(...setup.notes);
    this.file = hooks.sink;
    this.began = startEvent({ ...settings, kernel: setup.kernel }, setup.stackBytes, target);
    if (setup.isKernelRefused) this.began.kernelRefused = true;
    this.writer = new CaptureWriter(this.file, this.began);
    const reports = {
      note: (text: string) => this.note(text),
      tell: (text: string) => hooks.onNote?.(text),
    };
    const files =
      settings.keepBinaries === false
        ? undefined
        : closing(new FileKeeper(this.writer, settings.output, reports));
    this.images = closing(new ImageKeeper(this.writer, files));
    const { sampler, wall } = setup.create(this.writer, target.watcher, reports.note);
    [this.sampler, this.wall] = [sampler, wall];
    const { frequency } = this.began;
    this.time =
      frequency > 0 ? closing(new TimeKeeper(sampler, this.writer, frequency)) : undefined;
    this.jit = closing(new JitKeeper(this.writer, this.sampler.epoch));
    const now = (): number => this.sampler.now();
    this.code = closing(
      new CodeKeeper(this.writer, hostArchitecture(), now, (text) => this.note(text)),
    );
    const reader = wall ?? sampler;
    this.runtimes = closing(
      new RuntimeKeeper({
        ...{ arch: hostArchitecture(), writer: this.writer, now },
        generatedIn: (pid) => this.code.regionsOf(pid),
        claim: (pid, start, end) => this.transcriber.claim(pid, start, end),
        scripts: files && new ScriptKeeper(this.writer),
        needsCopy: (pid, start, end, isNeeded) => this.code.setNeeded(pid, start, end, isNeeded),
        setProgram: (pid, program, language) => reader.setReadProgram?.(pid, program, language),
      }),
    );
    reader.onObject = (event, pid) => this.runtimes.addSent(event, pid);
    this.transcriber = new Transcriber(
      this.sampler,
      this.writer,
      this.images,
      this.jit,
      this.code,
      this.runtimes,
      setup.kernelSymbols,
      setup.period,
    );
  }

  private get source(): Sampler | WallClock {
    return this.wall ?? this.sampler;
  }

  async start(held: HeldCommand | undefined): Promise<void> {
    const { sampler, target, transcriber } = this;
    const { stop } = this.hooks;
    if (sampler.open) await unlessStopped(sampler.open(), stop);
    // Before the first sample, so that even it has its tables and its runtime's frames.
    const surveyed = new Map<number, ProcMapping[]>();
    if (!held) {
      const family = [target.pid, ...(this.settings.snapshot ? [] : descendantsOf(target.pid))];
      await this.forEach(family, function* (pid) {
        surveyed.set(pid, yield* transcriber.addMappings(pid, 0));
      });
    }
    if (sampler.prepare)
      await unlessStopped(sampler.prepare(target, held !== undefined, stop), stop);
    if (held) {
      await this.source.attachAtExec(held.pid);
      this.time?.begin(held.pid, held, !this.wall);
      await held.release();
    } else {
      const pids = await withReserve(() =>
        this.source.attachTree(this.target.pid, (note) => this.notes.push(note)),
      );
      this.time?.begin(this.target.pid, undefined, !this.wall);
      await this.forEach(pids, (pid) => transcriber.addSnapshot(pid, 0, surveyed.get(pid)));
    }
    // Only now, with nothing left to refuse us, is an older file at the path given up.
    this.file.publish();
    for (const text of this.notes) this.note(text);
    this.hooks.onStart?.(this.target.pid);
  }

  private async forEach(pids: number[], workOn: (pid: number) => Work<void>): Promise<void> {
    function* all(): Work<void> {
      for (const pid of pids) yield* workOn(pid);
    }
    if (!(await this.pacer.run(all()))) throw stoppedEarly(this.hooks.stop);
  }

  private note(text: string): void {
    this.writer.addEvent({ type: 'note', text });
    this.hooks.onNote?.(text);
  }

  async run(): Promise<RecordSummary> {
    try {
      const reason = await this.sampleUntilEnd();
      this.time?.measure();
      return await this.finish(reason, await this.source.disable());
    } catch (thrown) {
      const error = descriptorShortage(thrown) ?? thrown;
      if (!(error instanceof UserError)) throw error;
      // Unless it is the file that has failed, it can still be made whole.
      try {
        this.writer.addEvent({ type: 'note', text: `The recording ended early. ${error.reason}` });
        this.writer.flush();
        await this.finish(error.reason, 0);
      } catch (second) {
        if (!(second instanceof UserError) && errorCode(second) === undefined) throw second;
      }
      const { pid } = this.target;
      const left = this.target.isLeftRunning()
        ? ` The command is still running, as process ${pid}.`
        : '';
      throw new UserError(
        error.message,
        `What was sampled until then is in ${this.file.path}.${left}`,
      );
    }
  }

  private async sampleUntilEnd(): Promise<string> {
    const { stop } = this.hooks;
    const deadline = this.sampler.now() + (this.settings.seconds ?? Infinity) * 1e9;
    const ending = (): string | undefined => {
      if (stop.aborted) return String(stop.reason);
      const isTimeUp = this.sampler.now() >= deadline;
      return (
        this.sampler.ending ?? this.target.ending() ?? (isTimeUp ? 'The time is up.' : undefined)
      );
    };
    // The first samples are looked at soon, as they show which pages of the stacks need reading.
    for (
      let nextCheck = CHECK_INTERVAL_NS, wait = 2;
      ;
      wait = Math.min(FLUSH_INTERVAL_MS, 2 * wait)
    ) {
      const known = this.runtimes.objectsWritten;
      const batch = this.drain(false);
      if (!(await this.pacer.run(batch, () => ending() !== undefined))) {
        this.unfinished = batch;
        return ending() ?? '';
      }
      // A runtime frees what its frames are named from, so while it shows anything new, looking comes before copies and rest.
      const isUrgent = this.runtimes.objectsWritten > known;
      this.time?.catchUp();
      if (this.sampler.now() > nextCheck) nextCheck = this.checkForChanges();
      this.images.doChores(isUrgent ? BRIEF_MS : CHORES_MS);
      this.hooks.onProgress?.(this.writer.sampleCount, this.transcriber.lost);
      const left = (deadline - this.sampler.now()) / 1e6;
      await this.sampler.pause(Math.max(0, Math.min(isUrgent ? BRIEF_MS : wait, left)));
      const reason = ending();
      if (reason !== undefined) return reason;
    }
  }

  /** Returns when to check again, which is later for thousands of files. */
  private checkForChanges(): number {
    const began = this.sampler.now();
    this.images.checkPaths();
    this.blindSpots.checkCpus();
    return began + Math.max(CHECK_INTERVAL_NS, (this.sampler.now() - began) / CHECK_EFFORT);
  }

  /** Writes the records that have arrived. */
  private *drain(isLast: boolean): Work<void> {
    this.jit.look();
    for (const record of this.source.take(isLast)) {
      this.transcriber.add(record);
      this.blindSpots.examine(record);
      this.time?.examine(record);
      this.writtenUntil = record.time;
      yield 0;
    }
    this.endBatch(isLast);
  }

  private endBatch(isLast: boolean): void {
    this.transcriber.endBatch();
    this.code.endBatch();
    this.transcriber.noteLostSamples(this.sampler.now(), this.sampler.lostSamples);
    this.sampler.applyNotes?.();
    this.jit.catchUp(isLast ? Infinity : JIT_NAMES_MS, this.sampler.takenUntil);
    this.writer.flush();
  }

  private *drainRest(): Work<void> {
    if (this.unfinished) yield* this.unfinished;
    yield* this.drain(true);
  }

  private async finish(reason: string, lostInAll: number): Promise<RecordSummary> {
    const { transcriber } = this;
    const time = this.sampler.now();
    if (!(await this.pacer.run(this.drainRest()))) {
      this.endBatch(true);
      const seconds = ((time - this.writtenUntil) / 1e9).toFixed(1);
      this.note(
        `The recorder was behind when it was stopped, so the last ${seconds} s are left out.`,
      );
    }
    // The kernel announces a loss with the next record, if there is one, and a missed tick never.
    transcriber.addLoss(time, lostInAll - transcriber.lost);
    this.checkForChanges();
    const skipped = await makeLastCopies(this.images, this.pacer, this.hooks.onCopying);
    if (skipped) this.note(skipped);
    const { lagNote } = this.runtimes;
    if (lagNote) this.note(lagNote);
    const left = this.target.leftBehind?.() ?? [];
    if (left.length > 0)
      this.note(
        `The command left processes running, which were sampled only until it ended: ${left.slice(0, MOST_LISTED).join(', ')}.`,
      );
    if (this.wall) this.writer.addEvent({ type: 'idle-threads', tids: this.wall.idleThreads });
    const totals = this.time?.finish();
    this.writer.finish(time, reason);
    return {
      pid: this.target.pid,
      samples: this.writer.sampleCount,
      lost: transcriber.lost,
      bytes: this.file.bytesWritten,
      seconds: time / 1e9,
      reason,
      leftRunning: this.target.isLeftRunning(),
      warnings: totals ? timeWarnings(totals, this.began, transcriber.lost) : [],
    };
  }
}
