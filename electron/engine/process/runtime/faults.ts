/** Why a stack lacks some of a language's frames. docs/runtimes.md explains each. */
export const GAP_CODES = [
  'not-read',
  'too-early',
  'unknown-version',
  'unreadable',
  'torn',
  'unnamed',
  'too-deep',
] as const;
export type GapCode = (typeof GAP_CODES)[number];

/** A runtime's structures cannot be read. That costs its frames, and nothing else. */
export class RuntimeFault extends Error {
  readonly code: GapCode;

  /** The message is a sentence. */
  constructor(code: GapCode, message: string) {
    // Readers probe, and fail often. Taking the stack would be most of their cost.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
    this.code = code;
  }
}

export function orFault<T>(action: () => T): T | RuntimeFault {
  try {
    return action();
  } catch (error) {
    if (error instanceof RuntimeFault) return error;
    throw error;
  }
}
