/** Parsers and options that several commands share. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseAddress, type ElfAddress } from '../engine/binary/addresses.ts';
import { errorText } from '../engine/support/errors.ts';
import { UNWINDERS } from '../engine/unwind/unwinders.ts';

export const ExitStatus = { failed: 1, usage: 2, faultsFound: 3 } as const;

export interface LookupFlags {
  sysroot?: string;
  debugDir?: string[];
}

export interface JsonFlag {
  json?: boolean;
}

export function wholeNumber(lowest: number, highest: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= lowest && Number(text) <= highest)
      return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${lowest} to ${highest}.`);
  };
}

export const processId = wholeNumber(1, 2 ** 31 - 1);

export function seconds(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Give a number of seconds above 0, such as 10 or 0.5.');
}

export function address(text: string): ElfAddress {
  try {
    return parseAddress(text);
  } catch (error) {
    throw new InvalidArgumentError(errorText(error));
  }
}

export function addresses(text: string, others: ElfAddress[] = []): ElfAddress[] {
  others.push(address(text));
  return others;
}

export function unwinderOption(): Option {
  return new Option('--unwinder <name>', 'how to find callers').choices(UNWINDERS).default('auto');
}

export function withLookupOptions(command: Command): Command {
  return command
    .option('--sysroot <dir>', 'look for recorded binaries under this folder first')
    .option(
      '--debug-dir <dir>',
      'search this folder for binaries and debug files by build id (repeatable)',
      (folder, others: string[] = []) => [...others, folder],
    );
}
