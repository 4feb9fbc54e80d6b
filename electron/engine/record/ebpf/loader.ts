/** Our end of the pipe to native/bpf/loader.cc. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { constants } from 'node:os';
import { Cursor } from '../../bytes/cursor.ts';
import { onlineCpus } from '../../linux/proc.ts';
import { errorText, UserError } from '../../support/errors.ts';
import { dismiss, type Elevated } from '../sampling/elevation.ts';
import { explainEarlyExit, explainRefusal, loaderCommand } from './access.ts';
import { AnswerSplitter } from './answers.ts';
import { Answer, Copying, Request, u32s, u64s } from './protocol.ts';

/** In seconds. It speaks many times in each. */
const LONGEST_SILENCE = 10;
const LONGEST_COMPLAINT = 300;
const MOST_UNSENT_BYTES = 8 << 20;

export interface EbpfOptions {
  frequency: number;
  budgetBytes: number;
  kernel: boolean;
  /** For the stacks that the kernel cannot finish, or with `audit` for all. */
  stackBytes: number;
  /** Where the top of a stack is known, its copy goes up to there, whatever `stackBytes` is. */
  wholeStacks: boolean;
  audit: boolean;
}

export interface Totals {
  samples: number;
  lost: number;
  frames: number;
  /** Spent in the program. */
  nanoseconds: number;
}

export class Loader {
  /** Why it has gone, if it has. */
  failure: UserError | undefined;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly onMessage: (kind: number, body: Buffer) => void;
  private readonly awaited: ((reply: Buffer | UserError) => void)[] = [];
  private readonly answers = new AnswerSplitter();
  private readonly watchdog: NodeJS.Timeout;
  private silentSeconds = 0;
  private hasAnswered = false;

  /** `granted` is a loader that has been started already, with its rights. */
  constructor(onMessage: Loader['onMessage'], granted?: Elevated) {
    this.onMessage = onMessage;
    const command = loaderCommand();
    // Under `sudo unspool`, these would make the loader hold us to that user's processes.
    const env = { ...process.env, SUDO_UID: undefined, PKEXEC_UID: undefined };
    this.hasAnswered = granted !== undefined;
    this.child = granted ?? spawn(command[0], command.slice(1), { env });
    let said = '';
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (process.env.UNSPOOL_DEBUG) console.error(text.trimEnd());
      said = (said + text).slice(-LONGEST_COMPLAINT);
    });
    this.child.stdout.on('data', (bytes: Buffer) => this.receive(bytes));
    this.child.stdin.on('error', () => undefined);
    this.child.on('error', (error) => (said = errorText(error)));
    this.child.on('close', (status, signal) =>
      this.fail(
        this.hasAnswered
          ? new UserError(`The eBPF loader ended (${signal ?? `status ${status}`}).`)
          : explainEarlyExit(command, said.trim()),
      ),
    );
    this.watchdog = setInterval(() => this.checkSilence(), 1000);
  }

  private fail(error: UserError): void {
    this.failure ??= error;
    for (const settle of this.awaited.splice(0)) settle(this.failure);
  }

  private receive(bytes: Buffer): void {
    if (this.failure) return;
    this.silentSeconds = 0;
    try {
      for (const [kind, body] of this.answers.split(bytes)) {
        this.hasAnswered = true;
        if (kind === Answer.failure) {
          throw new UserError(`The eBPF loader gave up: ${body.toString()}.`);
        }
        if (kind === Answer.reply) this.awaited.shift()?.(body);
        else this.onMessage(kind, body);
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.fail(error);
    }
  }

  /** Ticks are counted, and not time, as we may have been suspended along with it. */
  private checkSilence(): void {
    // Before its first answer, someone may be typing a password.
    if (!this.hasAnswered || this.child.stdout.isPaused() || ++this.silentSeconds < LONGEST_SILENCE)
      return;
    const cause = `The eBPF loader has been silent for ${LONGEST_SILENCE} seconds.`;
    this.fail(new UserError(cause, `See whether process ${this.child.pid} was stopped.`));
  }

  get isBackedUp(): boolean {
    return this.child.stdin.writableLength > MOST_UNSENT_BYTES;
  }

  /** While we do not listen, its queue fills, and then the kernel counts what is lost. */
  listen(isOn: boolean): void {
    if (isOn || this.awaited.length > 0) this.child.stdout.resume();
    else this.child.stdout.pause();
  }

  send(kind: number, ...parts: Uint8Array[]): void {
    const body = Buffer.concat(parts);
    this.child.stdin.write(Buffer.concat([u32s(kind, body.length), body]));
  }

  /** The reply is an errno, and then its result or the step that failed. */
  private async ask(kind: number, ...parts: Uint8Array[]): Promise<[errno: number, rest: Buffer]> {
    this.listen(true);
    this.send(kind, ...parts);
    const reply =
      this.failure ??
      (await new Promise<Buffer | UserError>((settle) => this.awaited.push(settle)));
    if (reply instanceof UserError) throw reply;
    return [reply.readInt32LE(0), reply.subarray(4)];
  }

  async start(options: EbpfOptions): Promise<void> {
    const { frequency, budgetBytes, kernel, stackBytes, wholeStacks, audit } = options;
    const copying = (audit ? Copying.always : 0) | (wholeStacks ? Copying.whole : 0);
    const cpus = onlineCpus();
    const [errno, step] = await this.ask(
      Request.start,
      u64s(Math.round(1e9 / frequency), budgetBytes),
      u32s(Number(kernel), stackBytes, copying, cpus.length),
      Buffer.from(Uint16Array.from(cpus).buffer),
    );
    if (errno !== 0) throw explainRefusal(step.toString(), errno, process.pid);
  }

  /** False if the thread has gone. */
  async attach(pid: number, tid: number, atExec: boolean): Promise<boolean> {
    const [errno, step] = await this.ask(Request.attach, u32s(tid, Number(atExec)));
    if (errno === 0 || errno === constants.errno.ESRCH) return errno === 0;
    throw explainRefusal(step.toString(), errno, pid);
  }

  async stop(): Promise<Totals> {
    const [, bytes] = await this.ask(Request.stop);
    const totals = new Cursor(bytes, "The eBPF loader's totals");
    const [samples, lost, frames, nanoseconds] = Array.from({ length: 4 }, () => totals.size64());
    return { samples, lost, frames, nanoseconds };
  }

  close(): void {
    clearInterval(this.watchdog);
    dismiss(this.child);
  }
}
