import { getSystemErrorMap, getSystemErrorName } from 'node:util';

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

function errnoOf(error: unknown): number | undefined {
  const errno = error instanceof Error && 'errno' in error ? error.errno : undefined;
  return typeof errno === 'number' && errno < 0 ? errno : undefined;
}

/** `ENOENT` and the like, for errors from Node and from the addon. */
export function errorCode(error: unknown): string | undefined {
  const errno = errnoOf(error);
  return errno === undefined ? undefined : getSystemErrorName(errno);
}

export function errorText(error: unknown): string {
  const system = getSystemErrorMap().get(errnoOf(error) ?? 0);
  return system?.[1] ?? (error instanceof Error ? error.message : String(error));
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
    if (error instanceof UserError || errnoOf(error) !== undefined || isImpossiblePath(error))
      return undefined;
    throw error;
  }
}

/** What to tell the user about any failure, expected or not. */
export function describeFailure(error: unknown): string {
  if (error instanceof UserError || errnoOf(error) !== undefined) return (error as Error).message;
  return `Internal error: ${errorText(error)}. Please report it; UNSPOOL_DEBUG=1 prints where it happened.`;
}
