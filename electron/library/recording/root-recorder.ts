/** Our side of a recorder that runs as root. We write the capture, so it is the user's from its first byte. */
import { CAPTURE_MODE } from '../../engine/process/file/writer.ts';
import {
  dismiss,
  elevate,
  type Ask,
  type Elevated,
} from '../../engine/record/sampling/elevation.ts';
import { findProcess } from '../../engine/record/sampling/target.ts';
import { UserError } from '../../engine/support/errors.ts';
import { ownCommand, typedCommand } from '../../engine/support/installation.ts';
import { OutputFile } from '../../engine/support/output-file.ts';
import { ReportSplitter, type Order, type Report } from './piped-protocol.ts';
import type { Hooks, Recorded, Recorder } from './record.ts';

const LONGEST_COMPLAINT = 300;

class RootRecorder {
  private readonly child: Elevated;
  private readonly reports: AsyncGenerator<Report | Buffer, void>;
  private said = '';

  constructor(child: Elevated) {
    this.child = child;
    this.reports = this.read();
    child.stderr.on('data', (bytes: Buffer) => {
      this.said = (this.said + bytes.toString()).slice(-LONGEST_COMPLAINT);
    });
  }

  private async *read(): AsyncGenerator<Report | Buffer, void> {
    const splitter = new ReportSplitter();
    for await (const bytes of this.child.stdout) yield* splitter.split(bytes as Buffer);
  }

  private send(order: Order): void {
    this.child.stdin.write(`${JSON.stringify(order)}\n`);
  }

  readonly record: Recorder = async (settings, hooks) => {
    const file = new OutputFile(settings.output, CAPTURE_MODE);
    const stop = (): void => this.send('stop');
    hooks.stop.addEventListener('abort', stop);
    try {
      this.send(settings);
      if (hooks.stop.aborted) stop();
      return await this.relay(file, hooks);
    } finally {
      hooks.stop.removeEventListener('abort', stop);
      file.close();
    }
  };

  private async relay(file: OutputFile, hooks: Hooks): Promise<Recorded> {
    let hasStarted = false;
    for (let next = await this.reports.next(); !next.done; next = await this.reports.next()) {
      const report = next.value;
      if (report instanceof Uint8Array) file.write(report);
      else if (report.type === 'started') {
        file.publish();
        hasStarted = true;
        hooks.onStart?.(report.pid);
      } else if (report.type !== 'ended')
        hooks[report.type === 'note' ? 'onNote' : 'onChoice']?.(report.text);
      else if ('failure' in report.ending) throw new UserError(report.ending.failure);
      else return report.ending.recorded;
    }
    const said = this.said.trim();
    throw new UserError(
      `The recorder that ran as root ended unexpectedly${said && `: "${said}"`}.`,
      hasStarted ? `What was sampled until then is in ${file.path}.` : undefined,
    );
  }
}

/** The rights are asked for once, and last until `job` ends. They serve for this process alone. */
export async function withRootRecorder<T>(
  pid: number,
  { ask, stop }: { ask: Ask; stop: AbortSignal },
  job: (record: Recorder) => Promise<T>,
): Promise<T> {
  const target = findProcess(pid);
  const child = await elevate({
    command: [...ownCommand(), 'record-piped', '--pid', String(pid)],
    program: 'the recorder',
    otherwise: `Someone who has them can run \`${typedCommand()} record --pid ${pid} -o FILE\`, and give you the file.`,
    ask,
    stop,
  });
  try {
    // While the user was asked, its id may have gone to another process.
    const ending = target.ending();
    if (ending) throw new UserError(`${ending} Nothing was recorded.`);
    return await job(new RootRecorder(child).record);
  } finally {
    dismiss(child);
  }
}
