/** The programs that grant an administrator's rights, and how they are to be started. */
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { hasDisplay } from '../../support/environment.ts';

export type Elevator = 'sudo' | 'pkexec';

/** sudo puts the user's name for `%p`. */
const PASSWORD_PROMPT = '<password of %p>';
export const ASKS_FOR_PASSWORD = /<password of ([^>]*)>/;

export function findProgram(name: string): string | undefined {
  const folders = name.includes('/') ? [''] : (process.env.PATH ?? '').split(delimiter);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** Those that are here, the best first. `hasTerminal` says whether the user is looking at one. */
export function elevators(hasTerminal = false): Elevator[] {
  const asked = process.env.UNSPOOL_ELEVATE;
  const order: Elevator[] = hasDisplay() && !hasTerminal ? ['pkexec', 'sudo'] : ['sudo', 'pkexec'];
  return order.filter((each) => (!asked || asked === each) && findProgram(each));
}

/** Finishes the sentence "…, and … to grant them". */
export function lackOfElevator(): string {
  const asked = process.env.UNSPOOL_ELEVATE;
  return asked
    ? `UNSPOOL_ELEVATE=${asked} names no sudo or pkexec that is here`
    : 'neither sudo nor pkexec is here';
}

/** With these it never asks in a terminal, which may lie behind the window. */
export function flagsForWindow(elevator: Elevator): string[] {
  if (elevator === 'pkexec') return ['--disable-internal-agent'];
  return process.env.SUDO_ASKPASS ? ['-A', '--'] : ['-S', '-p', PASSWORD_PROMPT, '--'];
}
