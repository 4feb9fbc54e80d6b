import { getSystemErrorMap, getSystemErrorName } from 'node:util';
import { descriptorLimit } from './descriptors.ts';
import { grouped } from './text.ts';

/** A failure that the user can act on. Its message names the cause and the remedy. */
export class UserError extends Error {
  readonly reason: string;
  readonly remedy: string | null;

  constructor(reason: string, remedy?: string) {
    super(remedy === undefined ? reason : `${reason} ${remedy}`);
    this.reason = reason;
    this.remedy = remedy ?? null;
  }
}

/** Bytes that break their format's rules. The message names the place. */
export class FormatError extends UserError {
  readonly problem: string;

  constructor(region: string, offset: number, problem: string) {
    super(
      `${region} is damaged at offset ${offset < 0 ? '-' : ''}0x${Math.abs(offset).toString(16)}: ${problem}.`,
    );
    this.problem = problem;
  }
}

/** It says nothing about the file or the process that was asked for, so it is never passed over. */
export class OutOfDescriptors extends UserError {}

function errnoOf(error: unknown): number | undefined {
  const errno = error instanceof Error && 'errno' in error ? error.errno : undefined;
  return typeof errno === 'number' && errno < 0 ? errno : undefined;
}

/** `ENOENT` and the like, for errors from Node and from the addon. */
export function errorCode(error: unknown): string | undefined {
  const errno = errnoOf(error);
  return errno === undefined ? undefined : getSystemErrorName(errno);
}

let systemErrors: ReturnType<typeof getSystemErrorMap> | undefined;

export function errorText(error: unknown): string {
  const system = (systemErrors ??= getSystemErrorMap()).get(errnoOf(error) ?? 0);
  return system?.[1] ?? (error instanceof Error ? error.message : String(error));
}

/** Undefined for any other error. `use` says what takes so many, and `needed` how many. */
export function descriptorShortage(error: unknown, use = '', needed = 0): UserError | undefined {
  if (error instanceof OutOfDescriptors) return error;
  const code = errorCode(error);
  if (code === 'ENFILE') {
    return new OutOfDescriptors(
      'The whole system has run out of file descriptors.',
      'End some programs, or raise fs.file-max with sysctl.',
    );
  }
  if (code !== 'EMFILE') return undefined;
  const limit = descriptorLimit();
  const enough = 2 ** Math.ceil(Math.log2(Math.max(8192, 2 * needed, 4 * (limit ?? 0))));
  return new OutOfDescriptors(
    `There are too few file descriptors: the limit (\`ulimit -n\`) is ${limit ? grouped(limit) : 'reached'}${use}.`,
    `Raise it with \`sudo prlimit --pid $$ --nofile=${enough}\`, and start Unspool from that shell.`,
  );
}

export function rethrowShortage(error: unknown): void {
  const shortage = descriptorShortage(error);
  if (shortage) throw shortage;
}

/** Node's refusal of a path with a zero byte, which any name in an input may hold. */
function isImpossiblePath(error: unknown): boolean {
  return error instanceof TypeError && 'code' in error && error.code === 'ERR_INVALID_ARG_VALUE';
}

/** For reads that may fail by their nature: processes exit, files vanish, bytes are damaged. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    rethrowShortage(error);
    if (error instanceof UserError || errnoOf(error) !== undefined || isImpossiblePath(error))
      return undefined;
    throw error;
  }
}

/** What to tell the user about any failure, expected or not. */
export function describeFailure(error: unknown): string {
  const shortage = descriptorShortage(error);
  if (shortage) return shortage.message;
  if (error instanceof UserError || errnoOf(error) !== undefined) return (error as Error).message;
  return `Internal error: ${errorText(error)}. Please report it; UNSPOOL_DEBUG=1 prints where it happened.`;
}
