import { Cancelled } from '../../engine/support/work.ts';
import { startServer } from '../../server/server.ts';
import { Workbench } from '../../workbench/workbench.ts';
import type { LookupFlags } from '../shared/arguments.ts';
import { searchOptions } from '../shared/inputs.ts';
import { tell, withOutput } from '../shared/output.ts';
import { STOP_SIGNALS } from '../shared/stop-signals.ts';

export interface WorkbenchFlags extends LookupFlags {
  pid?: number;
}

function nextStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of STOP_SIGNALS) process.once(signal, () => resolve());
  });
}

/** False if the user would not wait. */
async function hasOpened(
  workbench: Workbench,
  opening: Promise<void>,
  stopped: Promise<void>,
): Promise<boolean> {
  if (await Promise.race([opening.then(() => true), stopped])) return true;
  workbench.tasks.cancelAll();
  await opening.catch((error: unknown) => {
    if (!(error instanceof Cancelled)) throw error;
  });
  return false;
}

export async function run(
  files: string[],
  flags: WorkbenchFlags & { port: number },
): Promise<void> {
  const workbench = new Workbench(searchOptions(flags));
  const stopped = nextStopSignal();
  const server = await startServer(workbench, flags.port);
  try {
    if (!(await hasOpened(workbench, workbench.openAtStart(files, flags.pid), stopped))) return;
    await withOutput(undefined, (output) => output.line(server.url));
    tell('Open that address in a browser. Ctrl-C stops the workbench.');
    await stopped;
  } finally {
    await server.close();
    const kept = await workbench.close();
    if (kept !== undefined) tell(`The recording is kept in ${kept}.`);
  }
}
