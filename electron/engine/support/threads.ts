import { createRequire } from 'node:module';
import type * as Threads from 'node:worker_threads';
import { builtFile } from './paths.ts';

/** A thread whose answers are taken without a turn of the event loop. It keeps no process alive. */
export class SideThread<Answer> {
  // Few runs need a thread, and loading this module would slow every command's start.
  private readonly threads = createRequire(import.meta.url)(
    'node:worker_threads',
  ) as typeof Threads;
  private readonly port: Threads.MessagePort;
  private readonly worker: Threads.Worker;

  /** The script finds `data` in its `workerData`, with the other end of the channel as `port`. */
  constructor(script: string, data: object = {}) {
    const { port1, port2: port } = new this.threads.MessageChannel();
    this.port = port1;
    this.worker = new this.threads.Worker(builtFile('node', script), {
      workerData: { ...data, port },
      transferList: [port],
      // A script's own options for Node, such as --input-type, may not suit this file.
      execArgv: [],
      // Node would set 512 MiB aside, and abort where `ulimit` does not allow that.
      resourceLimits: { codeRangeSizeMb: 16 },
    });
    this.worker.on('error', () => undefined).unref();
  }

  send(message: unknown): void {
    this.port.postMessage(message);
  }

  /** Undefined if none has come. */
  receive(): Answer | undefined {
    return this.threads.receiveMessageOnPort(this.port)?.message as Answer | undefined;
  }

  close(): void {
    this.port.close();
    void this.worker.terminate();
  }
}
