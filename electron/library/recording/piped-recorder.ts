/** Root's side: it records one process into a pipe, writes no file, and ends when its input does. */
import { createInterface } from 'node:readline';
import { GREETING } from '../../engine/record/sampling/elevation.ts';
import type { ByteSink } from '../../engine/support/output-file.ts';
import { framed, type Order, type Report } from './piped-protocol.ts';
import { endingOf, recordHere } from './record.ts';

type Write = (bytes: Uint8Array) => void;

function sinkInto(write: Write, path: string): ByteSink {
  return {
    path,
    bytesWritten: 0,
    write(bytes) {
      write(framed(bytes));
      this.bytesWritten += bytes.length;
    },
    publish: () => undefined,
    close: () => undefined,
  };
}

async function obey(
  order: Exclude<Order, 'stop'>,
  pid: number,
  write: Write,
  stop: AbortSignal,
): Promise<void> {
  const report = (what: Report): void => write(framed(what));
  const recording = recordHere(
    { ...order, target: { pid }, output: '/dev/null' },
    {
      stop,
      sink: sinkInto(write, order.output),
      onStart: (id) => report({ type: 'started', pid: id }),
      onChoice: (text) => report({ type: 'choice', text }),
      onNote: (text) => report({ type: 'note', text }),
    },
  );
  report({ type: 'ended', ending: await endingOf(recording) });
}

/** `write` must throw once nobody reads, which cuts short whatever is under way. */
export async function recordOnOrders(
  pid: number,
  write: Write,
  interrupted: AbortSignal,
): Promise<void> {
  // sudo may have kept the user's cache folder, where root must neither write nor believe anything.
  process.env.XDG_CACHE_HOME = '/dev/null';
  delete process.env.UNSPOOL_ELEVATE;
  const lines = createInterface({ input: process.stdin, signal: interrupted });
  const stop = new AbortController();
  let work = Promise.resolve();
  try {
    await new Promise<void>((resolve, reject) => {
      lines.on('close', resolve).on('error', resolve);
      lines.on('line', (line) => {
        const order = readOrder(line);
        if (order === 'stop') stop.abort('Stopped.');
        else if (order)
          (work = work.then(() => obey(order, pid, write, stop.signal))).catch(reject);
      });
      write(Buffer.from(GREETING));
    });
  } finally {
    stop.abort('Stopped.');
    process.stdin.destroy();
  }
  await work;
}

/** Anything else is a password that sudo no longer wanted, and must not be quoted in an error. */
function readOrder(line: string): Order | undefined {
  try {
    const order: unknown = JSON.parse(line);
    return order === 'stop' || order instanceof Object ? (order as Order) : undefined;
  } catch {
    return undefined;
  }
}
