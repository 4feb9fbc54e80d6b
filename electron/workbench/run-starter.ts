import type { Request } from '../contract/contract.ts';
import type { RecordingPlan } from '../contract/recording-request.ts';
import { threadName } from '../engine/linux/proc.ts';
import { ptraceObstacle, samplerForFrames } from '../engine/record/choose-sampler.ts';
import { DEFAULT_FREQUENCY } from '../engine/record/sampling/settings.ts';
import { UserError } from '../engine/support/errors.ts';
import type { Recorder } from '../library/recording/record.ts';
import { withRootRecorder } from '../library/recording/root-recorder.ts';
import { takeSnapshot } from '../library/recording/snapshot.ts';
import type { OpenDocument } from './open-document.ts';
import { newRecordingPath } from './recordings.ts';
import type { Rights } from './rights.ts';
import { planOf, renewed, Run, withConsent } from './run.ts';
import type { SettingsFile } from './settings-file.ts';

const USUAL_SAMPLING = { frequency: DEFAULT_FREQUENCY, kernel: true };

/** Where what is recorded is opened and shown. */
export interface RunHost {
  current: () => OpenDocument | null;
  read: (run: Run) => Promise<OpenDocument>;
  show: (document: OpenDocument) => void;
  /** For a run that repeats the open one. */
  showRepeat: (document: OpenDocument) => void;
  openFile: (path: string) => Promise<unknown>;
}

/** Starts the workbench's recordings and snapshots, one at a time, and remembers the last. */
export class RunStarter {
  lastPlan: RecordingPlan | undefined;
  private readonly settings: SettingsFile;
  private readonly rights: Rights;
  private readonly host: RunHost;
  private isStarting = false;

  constructor(settings: SettingsFile, rights: Rights, host: RunHost) {
    [this.settings, this.rights, this.host] = [settings, rights, host];
    this.lastPlan = settings.readLastRecording();
  }

  private get isRecording(): boolean {
    return this.isStarting || this.host.current()?.run?.recording.isRunning === true;
  }

  requireIdle(): void {
    if (this.isRecording) throw new UserError('A recording is under way.', 'Stop it first.');
  }

  /** What is open gives way only once the new recording is under way. */
  private async record(
    wanted: RecordingPlan,
    show: (document: OpenDocument) => void,
  ): Promise<void> {
    this.requireIdle();
    this.isStarting = true;
    let run: Run | undefined;
    try {
      const plan = await this.rights.settle(wanted, (agreed) => this.record(renewed(agreed), show));
      run = await Run.start(plan, this.rights.ask);
      show(await this.host.read(run));
      this.settings.keepLastRecording((this.lastPlan = plan));
    } catch (error) {
      await run?.recording.stop();
      run?.release();
      throw error;
    } finally {
      this.isStarting = false;
    }
  }

  startRecording(request: Request<'startRecording'>): Promise<void> {
    return this.record(withConsent(planOf(request), this.lastPlan), this.host.show);
  }

  takeSnapshot({ pid, keepBinaries = true }: Request<'takeSnapshot'>): Promise<void> {
    const plan = planOf({ ...USUAL_SAMPLING, keepBinaries, target: { pid } });
    return this.snapshot(withConsent({ ...plan, isSnapshot: true }, this.lastPlan));
  }

  /** A recording under way is stopped only afterwards, as that may end its command. */
  private async snapshot(wanted: RecordingPlan): Promise<void> {
    const plan = await this.rights.settle(wanted, (agreed) => this.snapshot(renewed(agreed)));
    const { target, keepBinaries = true } = plan;
    if (target === 'demo' || !('pid' in target))
      throw new UserError('A snapshot is of a running process.', 'Choose one under Processes.');
    const { pid } = target;
    const path = newRecordingPath(`${threadName(pid)}-snapshot`);
    const take = (record?: Recorder): Promise<void> =>
      takeSnapshot(pid, path, keepBinaries, record);
    await (plan.asRoot ? withRootRecorder(pid, this.rights, take) : take());
    await this.stop();
    await this.host.openFile(path);
    this.settings.keepLastRecording((this.lastPlan = plan));
  }

  startDemo(sampling: Request<'startDemo'> = {}): Promise<void> {
    const plan = { ...USUAL_SAMPLING, ...sampling, target: 'demo' } as const;
    return this.record(plan, this.host.show);
  }

  /** A snapshot just takes the place of the last. */
  async recordAgain(): Promise<void> {
    if (this.lastPlan === undefined)
      throw new UserError('Nothing has been recorded yet.', 'Attach to a process, or launch one.');
    const plan = renewed(this.lastPlan);
    await (plan.isSnapshot ? this.snapshot(plan) : this.record(plan, this.host.showRepeat));
  }

  /** Repeats the last recording with a sampler that can read the frames that it lacks. */
  async recordWithFrames(): Promise<void> {
    const [plan, language] = [this.lastPlan, this.host.current()?.status().unreadLanguage];
    if (plan === undefined || !language)
      throw new UserError('The open recording lacks no frames that another sampler could read.');
    // Root's recorder knows best what it can use.
    const choice = plan.asRoot ? ({ backend: 'auto' } as const) : await samplerForFrames(language);
    if (choice === undefined)
      throw ptraceObstacle() ?? new UserError('No other sampler works here.');
    await this.stop();
    await this.record({ ...renewed(plan), backend: choice.backend }, this.host.show);
  }

  attach(pid: number): Promise<void> {
    return this.startRecording({ ...USUAL_SAMPLING, backend: 'auto', target: { pid } });
  }

  async stop(): Promise<void> {
    await this.host.current()?.run?.recording.stop();
  }
}
