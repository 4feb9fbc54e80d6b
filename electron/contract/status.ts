/** What the engine has open, as the page is told four times a second. */
import type { SampleType } from '../engine/profile/model/stack-profile.ts';
import type { RightsPrompt } from '../engine/record/sampling/elevation.ts';

/** A command that this workbench launched. */
export interface RunStatus {
  /** It ended by itself, with a status other than 0 or by a signal. */
  hasFailed: boolean;
  /** Its `pid` is that of a shell, as the line needs one throughout. */
  isShell: boolean;
  isLeftRunning: boolean;
  /** Changes whenever it has written more. */
  outputRevision: number;
  lastLine: string;
}

export interface CaptureStatus {
  /** Changes when another capture is opened, or this one is read afresh. */
  id: number;
  /** Changes only when another is opened. */
  inputId: number;
  /** Such as `a pprof profile`, for stacks that another tool unwound; they have no samples to inspect. */
  importedAs: string | null;
  sampleTypes: SampleType[];
  defaultSampleType: string;
  /** It has one sample of each thread. */
  isSnapshot: boolean;
  /** It is a wall-clock profile. */
  hasStates: boolean;
  /** We have recorded it, it mostly waited, and it is still there. */
  isWaiting: boolean;
  /** The language whose frames another sampler would have read, if we have recorded it on time. */
  unreadLanguage: string | null;
  /** Changes whenever there is more to show. */
  revision: number;
  path: string;
  /** It lies in the cache, and the user has not saved it anywhere. */
  isUnsaved: boolean;
  isRecording: boolean;
  pid: number;
  command: string;
  samples: number;
  /** Those that the views hold so far. */
  unwound: number;
  lost: number;
  endReason: string | null;
  /** Milliseconds since 1970, where the input says. */
  recordedAt: number | null;
  /** The `kernel-fp` unwinder has something to read. */
  hasKernelChains: boolean;
  run: RunStatus | null;
  warnings: string[];
}

export interface BinaryHandle {
  /** What calls about a binary take as `binary`. */
  id: string;
  name: string;
  path: string;
  /** For a file that was opened: what tells it from others of its name, or else nothing. */
  distinction?: string;
  /** For a profile's module: that profile's `inputId`. */
  inputId?: number;
}

export interface TaskStatus {
  id: number;
  label: string;
  progress: number;
}

/** What the user is being asked about an administrator's rights. */
export interface RightsStatus {
  /** Why the last recording could not start without them. It waits for `answerOffer`. */
  offer: string | null;
  /** It waits for `answerPrompt`. */
  prompt: RightsPrompt | null;
}

export interface Status {
  capture: CaptureStatus | null;
  /** What `capture` is set against, to show what changed. */
  baseline: CaptureStatus | null;
  settingsWarning: string | null;
  files: BinaryHandle[];
  tasks: TaskStatus[];
  rights: RightsStatus;
  /** Changes when what is open gives way to something unrelated, so that no view of it can apply. */
  viewKey: string;
  /** Changes when anything that is open has been named afresh. */
  namesRevision: number;
  /** What `recordAgain` would record. */
  again: string | null;
  /** The open run is a recording of that too. */
  isAgainAlike: boolean;
  /** The whole path of the last file that was saved or exported. */
  lastWritten: string | null;
}
