/** Runs the command line, and turns any failure into a message and an exit status. */
import { CommanderError } from 'commander';
import { describeFailure } from '../engine/support/errors.ts';
import { createProgram } from './program.ts';
import { ExitStatus } from './shared/arguments.ts';
import { ClosedPipe, tell } from './shared/output.ts';

function report(error: unknown): number {
  if (error instanceof ClosedPipe) return Number(process.exitCode ?? 0);
  // Commander has already printed its message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : ExitStatus.usage;
  if (process.env.UNSPOOL_DEBUG) console.error(error);
  tell(`unspool: ${describeFailure(error)}`);
  return ExitStatus.failed;
}

// Freeing each object in turn would take a large profile tens of milliseconds.
process.once('beforeExit', () => process.exit());

createProgram()
  .parseAsync()
  .catch((error: unknown) => (process.exitCode = report(error)));
