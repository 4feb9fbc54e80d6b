/** Parsers and options that several commands share. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { errorText } from '../../engine/support/errors.ts';
import {
  DEFAULT_MAX_SIZE,
  DEFAULT_TIMEOUT,
  EVENT_ALIASES,
  EVENT_NAMES,
  parseAddress,
  UNWINDERS,
  type ElfAddress,
  type EventName,
  type LabelFilter,
} from '../../library/choices.ts';

export const ExitStatus = { failed: 1, usage: 2, faultsFound: 3 } as const;

export interface LookupFlags {
  sysroot?: string;
  debugDir?: string[];
  debuginfod?: string[];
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

function aboveZero(advice: string): (text: string) => number {
  return (text) => {
    if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
    throw new InvalidArgumentError(advice);
  };
}

export const seconds = aboveZero('Give a number of seconds above 0, such as 10 or 0.5.');

export function eventName(text: string): EventName | 'cpu-clock' {
  const name =
    EVENT_ALIASES.get(text) ?? [...EVENT_NAMES, 'cpu-clock' as const].find((each) => each === text);
  if (name) return name;
  throw new InvalidArgumentError(`Give one of cpu-clock, ${EVENT_NAMES.join(', ')}.`);
}

export function percentPoints(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)%?$/.test(text) && parseFloat(text) <= 100) return parseFloat(text);
  throw new InvalidArgumentError('Give percentage points from 0 to 100, such as 5 or 0.5.');
}

/** An address, or a name that only the binary can turn into one. */
export type Place = ElfAddress | string;

export function parsePlace(text: string): Place {
  // A bare name could be a mistyped address, or a number such as `add`.
  return /.[+@].|^_[ZR]/.test(text) ? text : parseAddress(text);
}

export function address(text: string): Place {
  try {
    return parsePlace(text);
  } catch (error) {
    throw new InvalidArgumentError(errorText(error));
  }
}

export function addresses(text: string, others: Place[] = []): Place[] {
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
      collect,
    )
    .option(
      '--debuginfod <url>',
      'ask this server, and not those in DEBUGINFOD_URLS (repeatable)',
      collect,
    );
}

export function collect(text: string, others: string[] = []): string[] {
  return [...others, text];
}

function labelPair(text: string, others: LabelFilter = []): LabelFilter {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key) return [...others, [key, value]];
  throw new InvalidArgumentError('Write it as KEY=VALUE, such as thread=worker.');
}

/** For the commands that take a capture, a profile or a URL. */
export function withInputOptions(command: Command, inputs = ['<input>']): Command {
  for (const name of inputs)
    command.argument(
      name,
      'a capture, perf.data, a core, a profile, a URL, or - for standard input',
    );
  return command
    .addOption(unwinderOption())
    .addOption(
      new Option(
        '--symbolize <where>',
        "name addresses from files, from the URL's server, or not at all",
      ).choices(['local', 'remote', 'none']),
    )
    .option('--binary <file>', "the program, for a profile's addresses that are in no mapping")
    .option(
      '--timeout <seconds>',
      `for a server, beyond the profile's own time (default: ${DEFAULT_TIMEOUT})`,
      seconds,
    )
    .option(
      '--max-size <megabytes>',
      `the most to take from a server (default: ${DEFAULT_MAX_SIZE})`,
      aboveZero('Give a number of megabytes above 0.'),
    )
    .option('--seconds <seconds>', 'how long a server is to sample', seconds)
    .option('--tls-ca <file>', "the authority behind a server's certificate")
    .option('--tls-cert <file>', 'a certificate to show to a server')
    .option('--tls-key <file>', "that certificate's key");
}

/** For the commands that add up samples. */
export function withViewOptions(command: Command, inputs?: string[]): Command {
  return withInputOptions(command, inputs)
    .option('--sample-type <name>', 'what to add up, such as alloc_space')
    .option('--label <key=value>', 'only samples with this label (repeatable)', labelPair);
}
