import { fork } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { scratchPath } from './machine.ts';

/** Runs the built engine in a child process that stands in for Electron's utility process. */
export function forkEngine(script, options = {}) {
  const parentPort = scratchPath('parent-port.cjs');
  writeFileSync(
    parentPort,
    `process.parentPort = {
      on: (name, listener) => process.on(name, (data) => listener({ data })),
      postMessage: (message) => process.send(message),
    };`,
  );
  const child = fork(script, {
    execArgv: ['--require', parentPort],
    serialization: 'advanced',
    ...options,
  });
  onTestFinished(() => child.kill());
  return Object.assign(child, { postMessage: (message) => child.send(message) });
}
