/** Kept apart from the recorder, so that the command line can name them without loading it. */
export const DEFAULT_FREQUENCY = 999;
export const HIGHEST_FREQUENCY = 100_000;
export const DEFAULT_STACK_BYTES = 32768;

export interface RecordSettings {
  target: { pid: number } | { command: string[]; stdio: 'inherit' | 'ignore'; terminate: boolean };
  output: string;
  frequency: number;
  stackBytes: number;
  /** Include kernel frames where the kernel allows it. */
  kernel: boolean;
  seconds?: number;
}
