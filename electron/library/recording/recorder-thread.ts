/** The recorder runs apart from its caller's own work, which could delay its flushes. */
import { parentPort, workerData } from 'node:worker_threads';
import type { Ask, RightsPrompt } from '../../engine/record/sampling/elevation.ts';
import type { RecordSettings } from '../../engine/record/sampling/settings.ts';
import type { Exit } from '../../engine/support/process-text.ts';
import { endingOf, recordHere, type Ending, type Hooks } from './record.ts';
import { withRootRecorder } from './root-recorder.ts';

export interface RecorderJob {
  settings: RecordSettings;
  /** The caller shows prompts, so none may go to the terminal. */
  canAsk: boolean;
  asRoot: boolean;
}
export type CallerMessage = 'stop' | { answer: string | null };
export type RecorderMessage =
  /** Null withdraws the last one. */
  | { type: 'prompt'; prompt: RightsPrompt | null }
  | { type: 'started'; pid: number }
  | { type: 'output'; bytes: Uint8Array; isAfterGap: boolean }
  | { type: 'exit'; exit: Exit }
  | { type: 'ended'; ending: Ending };

const send = (message: RecorderMessage): void => parentPort?.postMessage(message);
const { settings, canAsk, asRoot } = workerData as RecorderJob;
const stop = new AbortController();
const notes: string[] = [];
let takeAnswer: ((answer: string | null) => void) | undefined;
parentPort?.on('message', (message: CallerMessage) =>
  message === 'stop' ? stop.abort('Stopped.') : takeAnswer?.(message.answer),
);

const ask: Ask = (prompt, withdrawn) => {
  send({ type: 'prompt', prompt });
  withdrawn.addEventListener('abort', () => send({ type: 'prompt', prompt: null }));
  return new Promise((resolve) => (takeAnswer = resolve));
};

const hooks: Hooks = {
  stop: stop.signal,
  ask: canAsk ? ask : undefined,
  onStart: (pid) => send({ type: 'started', pid }),
  onOutput: (bytes, isAfterGap) => send({ type: 'output', bytes, isAfterGap }),
  onExit: (exit) => send({ type: 'exit', exit }),
  onChoice: (text) => notes.push(text),
  onNote: (text) => notes.push(text),
};

const { target } = settings;
const recording =
  asRoot && 'pid' in target
    ? withRootRecorder(target.pid, { ask, stop: stop.signal }, (record) => record(settings, hooks))
    : recordHere(settings, hooks);

void endingOf(recording).then((ending) => {
  if ('recorded' in ending) ending.recorded.warnings.unshift(...notes);
  send({ type: 'ended', ending });
  parentPort?.unref();
});
