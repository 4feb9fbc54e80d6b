import { Worker } from 'node:worker_threads';
import type { Ask, RightsPrompt } from '../../engine/record/sampling/elevation.ts';
import type { RecordSettings } from '../../engine/record/sampling/settings.ts';
import { describeFailure, UserError } from '../../engine/support/errors.ts';
import { builtFile } from '../../engine/support/paths.ts';
import type { Exit } from '../../engine/support/process-text.ts';
import { CommandOutput } from './command-output.ts';
import type { Ending } from './record.ts';
import type { CallerMessage, RecorderJob, RecorderMessage } from './recorder-thread.ts';

/** Without these, the eBPF sampler asks for its rights in the terminal. */
export interface Rights {
  ask: Ask;
  /** The whole recorder is to run as root. */
  asRoot?: boolean;
}

/** A recording under way on its own thread. Its samples reach us through the capture file. */
export class LiveRecording {
  isRunning = true;
  failure: string | null = null;
  pid = 0;
  /** How a launched command ended by itself. One that we ended has none. */
  exit: Exit | null = null;
  readonly output = new CommandOutput();
  readonly ended: Promise<Ending>;
  private readonly worker: Worker;
  private isStopping = false;
  private shown: AbortController | undefined;

  private constructor(worker: Worker, ask: Ask | undefined, onStart: () => void) {
    this.worker = worker;
    this.ended = new Promise<Ending>((resolve) => {
      worker.on('message', (message: RecorderMessage) => {
        if (message.type === 'ended') resolve(message.ending);
        else if (message.type === 'output') this.output.add(message.bytes, message.isAfterGap);
        else if (message.type === 'exit') this.exit = this.isStopping ? null : message.exit;
        else if (message.type === 'prompt') this.show(message.prompt, ask);
        else {
          this.pid = message.pid;
          onStart();
        }
      });
      worker.on('error', (error) => resolve({ failure: describeFailure(error) }));
    }).then((ending) => {
      this.failure = 'failure' in ending ? ending.failure : null;
      this.isRunning = false;
      this.shown?.abort();
      worker.unref();
      return ending;
    });
  }

  private show(prompt: RightsPrompt | null, ask: Ask | undefined): void {
    this.shown?.abort();
    if (prompt === null) return;
    const { signal } = (this.shown = new AbortController());
    void ask?.(prompt, signal).then((answer) => this.send({ answer }));
  }

  private send(message: CallerMessage): void {
    this.worker.postMessage(message);
  }

  static async start(settings: RecordSettings, rights?: Rights): Promise<LiveRecording> {
    const job: RecorderJob = { settings, canAsk: !!rights, asRoot: rights?.asRoot ?? false };
    const worker = new Worker(builtFile('node', 'recorder-thread.cjs'), {
      workerData: job,
      // A script's own options for Node, such as --input-type, may not suit this file.
      execArgv: [],
      // It holds little, and V8 would double the room for its garbage for minutes.
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
    const recording = await new Promise<LiveRecording>((resolve) => {
      const made: LiveRecording = new LiveRecording(worker, rights?.ask, () => resolve(made));
      void made.ended.then(() => resolve(made));
    });
    if (recording.pid !== 0) return recording;
    throw new UserError(recording.failure ?? 'The recording ended before it began.');
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    this.send('stop');
    await this.ended;
  }
}
