import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { capped, CPU_SECONDS, cpuSecondsOf } from '../support/caps.ts';

const LOOK_EVERY_MS = 250;
/** For a read that waits, and so uses no processor. */
const MOST_LOOKS = 240;

/** A process that reads one file after another under caps. One that dies or is killed is replaced. */
export class Sandbox {
  #script;
  #child;
  #stderr = '';

  constructor(script = join(import.meta.dirname, 'reading-process.ts')) {
    this.#script = script;
  }

  #start() {
    const stdio = ['ignore', 'ignore', 'pipe', 'ipc'];
    const child = spawn('sh', capped(process.execPath, [this.#script]), { stdio });
    child.stderr.on('data', (text) => (this.#stderr += text));
    return child.on('close', () => (this.#child = undefined));
  }

  /** The answer has a `fault` unless the job ended in a result or a refusal. */
  async run(job, cpuSeconds = CPU_SECONDS) {
    const child = (this.#child ??= this.#start());
    const done = new AbortController();
    let [hang, looks, started] = [undefined, 0, undefined];
    const watch = setInterval(() => {
      if (child.exitCode !== null || child.signalCode !== null) return;
      const used = cpuSecondsOf(child.pid) - (started ??= cpuSecondsOf(child.pid));
      if (used < cpuSeconds && ++looks < MOST_LOOKS) return;
      hang = `It hangs: ${used.toFixed(1)} s of processor time so far.`;
      child.kill('SIGKILL');
    }, LOOK_EVERY_MS);
    this.#stderr = '';
    child.send(job);
    const died = ([status, signal]) => ({
      fault:
        hang ?? `It died of ${signal ?? status}: ${/FATAL.*/.exec(this.#stderr) ?? this.#stderr}`,
    });
    try {
      return await Promise.race([
        once(child, 'message', done).then(([answer]) => answer),
        once(child, 'close', done).then(died),
      ]);
    } finally {
      clearInterval(watch);
      done.abort();
    }
  }

  async [Symbol.asyncDispose]() {
    const child = this.#child;
    if (child?.kill('SIGKILL')) await once(child, 'close');
  }
}
