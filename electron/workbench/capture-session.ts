import { setTimeout as sleep } from 'node:timers/promises';
import { groupThreads, type ThreadGroups } from '../engine/diagnose/thread-groups.ts';
import { listThreads } from '../engine/diagnose/thread-list.ts';
import { hasEnded } from '../engine/linux/proc.ts';
import type { Capture } from '../engine/process/capture.ts';
import type { Module } from '../engine/process/modules/module.ts';
import { Profile } from '../engine/profile/model/profile.ts';
import { sampleTypesOf } from '../engine/profile/model/sample-types.ts';
import type { Replay } from '../engine/replay/replay.ts';
import { describeFailure, UserError } from '../engine/support/errors.ts';
import { Cancelled, millisecondsNow, type Work } from '../engine/support/work.ts';
import type { UnwinderName } from '../engine/unwind/unwinders.ts';
import type { LiveRecording } from '../library/recording/live-recording.ts';
import { SampleQueries } from './sample-queries.ts';
import { Session, type View, type SessionHost, type SessionStatus } from './session.ts';

const FOLLOW_INTERVAL_MS = 100;
const FIRST_REVISION_MS = 2000;
const SAMPLES_PER_TURN = 2048;

/** The open capture, with a profile for each unwinder that has been asked for, kept up to date. */
export class CaptureSession extends Session<Profile> {
  readonly capture: Capture;
  private readonly recording: LiveRecording | null;
  readonly replay: Replay;
  private readonly byUnwinder = new Map<UnwinderName, Profile>();
  readonly samples: SampleQueries;
  private readonly idleAtFirst: Capture['idleThreads'];
  private isFollowing: boolean;
  private isUnwinding = false;
  private unwindingSince = 0;
  private nextRevisionMs = 0;
  /** The unwound samples that the page has been told to show. */
  private shown = 0;
  /** A profile or samples have come since the unwinding last began. */
  private hasNews = false;
  private isClosed = false;
  private failure: string | null = null;

  constructor(replay: Replay, host: SessionHost, recording: LiveRecording | null) {
    super(host);
    this.replay = replay;
    this.capture = replay.capture;
    this.recording = recording;
    this.idleAtFirst = this.capture.idleThreads;
    this.samples = new SampleQueries(this, host.tasks);
    this.isFollowing = recording !== null;
    if (recording) void this.follow(recording);
  }

  private async follow(recording: LiveRecording): Promise<void> {
    while (this.isFollowing) {
      await sleep(FOLLOW_INTERVAL_MS);
      if (this.isClosed) return;
      this.isFollowing = recording.isRunning;
      try {
        this.capture.refresh();
      } catch (error) {
        this.fail(error);
      }
      void this.unwind();
    }
  }

  /** A binary was missing when its samples were unwound, and has been embedded since; a join came too soon; or it is now known which threads were idle. */
  get isOutdated(): boolean {
    return (
      this.recording !== null &&
      !this.isFollowing &&
      (this.capture.modules.hasLateArrival ||
        this.replay.hasEarlyJoins ||
        this.capture.idleThreads !== this.idleAtFirst)
    );
  }

  protected get unwinders(): UnwinderName[] {
    return [...this.byUnwinder.keys()];
  }

  private get profiles(): Profile[] {
    return [...this.byUnwinder.values()];
  }

  /** The profiles advance together, so that all views show the same samples. */
  private *catchUp(): Work<void> {
    const { capture } = this;
    while (!this.isClosed && !(this.isFollowing && capture.modules.isEmbedding)) {
      const done = Math.min(...this.profiles.map((profile) => profile.sampleCount));
      if (done >= capture.sampleCount) return;
      const limit = Math.min(done + SAMPLES_PER_TURN, capture.sampleCount);
      for (const profile of this.profiles) {
        for (const work = profile.catchUp(limit); !this.isClosed && !work.next().done;) {
          yield done / capture.sampleCount;
        }
      }
    }
  }

  private async unwind(): Promise<void> {
    this.hasNews = true;
    if (this.isUnwinding || this.failure !== null) return;
    this.isUnwinding = true;
    [this.unwindingSince, this.nextRevisionMs] = [millisecondsNow(), FIRST_REVISION_MS];
    try {
      while (this.hasNews) {
        this.hasNews = false;
        await this.tasks.run('Unwinding', this.catchUp());
      }
    } catch (error) {
      this.fail(error);
    } finally {
      this.isUnwinding = false;
    }
  }

  private fail(error: unknown): void {
    const cause = error instanceof Cancelled ? 'Unwinding was cancelled.' : describeFailure(error);
    this.failure = `${cause} Only part of the capture is shown; open it again for the rest.`;
  }

  get modules(): Module[] {
    return this.capture.modules.all;
  }

  get neededModules(): Module[] | undefined {
    return this.isFollowing || this.isUnwinding || this.byUnwinder.size === 0
      ? undefined
      : this.replay.neededModules;
  }

  profile(unwinder: UnwinderName): Profile {
    let profile = this.byUnwinder.get(unwinder);
    if (profile === undefined) {
      profile = new Profile(this.replay, unwinder);
      this.byUnwinder.set(unwinder, profile);
      void this.unwind();
    }
    return profile;
  }

  async threads({ unwinder, frames }: View): Promise<ThreadGroups> {
    if (!this.capture.isSnapshot)
      throw new UserError('This is a recording over time.', 'Take a snapshot, or open a core.');
    const profile = this.profile(unwinder);
    await this.finishUnwinding(profile);
    return groupThreads(listThreads(profile, frames));
  }

  protected finishUnwinding(profile: Profile): Promise<void> {
    return this.tasks.run('Unwinding', profile.catchUp());
  }

  /** Each revision makes every pane ask again, so those of a saved capture come ever further apart. */
  private shownOf(unwound: number): number {
    const spent = millisecondsNow() - this.unwindingSince;
    if (this.isFollowing || !this.isUnwinding || spent >= this.nextRevisionMs) {
      this.nextRevisionMs = 2 * spent;
      this.shown = unwound;
    }
    return this.shown;
  }

  status(): SessionStatus {
    const { capture, recording } = this;
    const unwound = this.profiles.reduce((sum, profile) => sum + profile.sampleCount, 0);
    const { all: sampleTypes, defaultType } = sampleTypesOf(capture);
    return {
      id: this.id,
      revision: this.shownOf(unwound) + capture.sampleCount,
      importedAs: null,
      sampleTypes,
      defaultSampleType: sampleTypes[defaultType].name,
      isSnapshot: capture.isSnapshot,
      hasStates: capture.hasStates,
      isWaiting: recording !== null && capture.hasMostlyWaited && !hasEnded(capture.start.pid),
      unreadLanguage:
        recording !== null && capture.start.frequency > 0 ? this.replay.gaps.unreadLanguage : null,
      isRecording: this.isFollowing,
      pid: capture.start.pid,
      command: capture.start.command.join(' '),
      samples: capture.sampleCount,
      unwound: Math.min(capture.sampleCount, ...this.profiles.map((each) => each.sampleCount)),
      lost: capture.lost,
      endReason: capture.end?.reason ?? null,
      recordedAt: Date.parse(capture.start.startedAt) || null,
      hasKernelChains: capture.sampled.some(({ hasChain }) => hasChain),
      warnings: [
        recording?.failure,
        this.failure,
        ...this.replay.warnings(this.isFollowing),
      ].filter((warning) => typeof warning === 'string'),
    };
  }

  close(): void {
    this.isClosed = true;
    this.host.calls.closeAfterward(() => this.capture.close());
  }
}
