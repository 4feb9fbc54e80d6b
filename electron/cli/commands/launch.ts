import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { hasDisplay, windowEnvironment } from '../../engine/support/environment.ts';
import { errorText, UserError } from '../../engine/support/errors.ts';
import { installation } from '../../engine/support/installation.ts';
import { packageRoot } from '../../engine/support/paths.ts';
import { ExitStatus } from '../shared/arguments.ts';
import { showWithoutTerminal } from '../shared/desktop-notice.ts';
import { downloadElectron, ELECTRON_VERSION } from '../shared/electron-binary.ts';
import { findWindow, type WindowObstacle } from '../shared/electron-window.ts';
import { tell } from '../shared/output.ts';
import { STOP_SIGNALS } from '../shared/stop-signals.ts';
import { run as serve, type WorkbenchFlags } from './serve.ts';

/** A window that dies sooner than this never opened. */
const STARTUP_MS = 10_000;

function windowArguments(
  files: string[],
  { pid, sysroot, debugDir = [], debuginfod = [] }: WorkbenchFlags,
): string[] {
  return [
    ...(process.env.UNSPOOL_DEBUG_WINDOW ? ['--inspect=0', '--remote-debugging-port=0'] : []),
    ...(installation() === 'package' ? [] : [packageRoot]),
    ...(pid === undefined ? [] : [`--pid=${pid}`]),
    ...(sysroot === undefined ? [] : [`--sysroot=${sysroot}`]),
    ...debugDir.map((folder) => `--debug-dir=${folder}`),
    ...debuginfod.map((url) => `--debuginfod=${url}`),
    '--',
    ...files,
  ];
}

/** Resolves when the window has closed, or with why it could not open. */
function runWindow(executable: string, args: string[]): Promise<WindowObstacle | undefined> {
  const started = performance.now();
  let isStopping = false;
  // In a session of its own it gets Ctrl-C once, from us. A second signal would cut a recording short.
  const stop = (): void => {
    if (!isStopping) child.kill('SIGTERM');
    isStopping = true;
  };
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  const child = spawn(executable, args, {
    stdio: ['ignore', 'inherit', 'inherit'],
    env: windowEnvironment(),
    detached: true,
  });
  return new Promise<WindowObstacle | undefined>((resolve) => {
    const fail = (obstacle: string): void => resolve({ obstacle, fix: null });
    child.on('error', (error) => fail(`Electron does not start: ${errorText(error)}.`));
    child.on('exit', (status, signal) => {
      if (status === 0 || isStopping) return resolve(undefined);
      const how = signal ?? `status ${status}`;
      if (performance.now() - started < STARTUP_MS) return fail(`Electron ended at once (${how}).`);
      tell(`The window ended (${how}).`);
      process.exitCode = ExitStatus.failed;
      resolve(undefined);
    });
  }).finally(() => {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  });
}

async function openWindow(args: string[]): Promise<WindowObstacle | undefined> {
  let window = findWindow();
  if ('lacksBinary' in window) {
    tell(`Downloading Electron ${ELECTRON_VERSION} for the window. \`serve\` works without it.`);
    try {
      await downloadElectron();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { obstacle: error.reason, fix: error.remedy };
    }
    window = findWindow();
  }
  return 'executable' in window ? runWindow(window.executable, args) : window;
}

/** An AppImage's desktop entry passes files as URLs. */
function localPath(file: string): string {
  try {
    return file.startsWith('file://') ? fileURLToPath(file) : file;
  } catch {
    return file;
  }
}

export async function run(named: string[], flags: WorkbenchFlags, self: Command): Promise<void> {
  const files = named.map(localPath);
  const [first] = files;
  if (files.length > 0 && /^[a-z-]+$/.test(first) && !existsSync(first)) {
    self.error(`error: '${first}' is neither a command nor a file`);
  }
  const failure = await openWindow(windowArguments(files, flags));
  if (failure === undefined) return;
  const { obstacle } = failure;
  const fix = failure.fix && hasDisplay() ? `Fix: ${failure.fix}` : undefined;
  // Nobody would learn the address of a server, or have a way to stop it.
  if (showWithoutTerminal(`The window cannot open. ${obstacle}\n\n${fix ?? ''}`)) {
    throw new UserError(obstacle, fix);
  }
  tell(`${obstacle} Serving the workbench to a browser instead of opening its window.`);
  if (fix) tell(fix);
  await serve(files, { ...flags, port: 0 });
}
