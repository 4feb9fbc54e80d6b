/** Words for what happens to other processes. */
import { constants } from 'node:os';
import { getSystemErrorMap } from 'node:util';
import { UserError } from './errors.ts';

export function errnoText(errno: number): string {
  return getSystemErrorMap().get(-errno)?.[1] ?? `error ${errno}`;
}

export function signalName(signal: number): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0];
}

/** How a process ended: with a status, or by a signal. */
export interface Exit {
  status: number | null;
  signal: string | null;
}

export function describeExit({ status, signal }: Exit): string {
  return signal === null
    ? `The command exited with status ${status}.`
    : `The command was ended by ${signal}.`;
}

export function cannotRun(program: string, errno: number): UserError {
  return new UserError(
    `Cannot run ${program}: ${errnoText(errno)}.`,
    'Check that it exists and is executable; a program in this folder needs ./ before its name.',
  );
}

/** As they must be typed into a shell. */
export function shellWords(words: string[]): string {
  const quoted = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quoted(word))).join(' ');
}
