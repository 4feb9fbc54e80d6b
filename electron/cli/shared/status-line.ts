import { fstatSync } from 'node:fs';
import { millisecondsNow } from '../../engine/support/work.ts';
import { writeToStandardError } from './output.ts';

const INTERVAL_MS = 200;

/** `process.stderr` takes milliseconds to make, so a file or a pipe is told without it. */
const isOnTerminal = (): boolean => fstatSync(2).isCharacterDevice() && process.stderr.isTTY;

/** A line of progress on a terminal that is rewritten in place. Elsewhere it prints nothing. */
export class StatusLine {
  private shownAt = millisecondsNow();
  private isShown = false;

  show(text: string): void {
    if (millisecondsNow() - this.shownAt < INTERVAL_MS || !isOnTerminal()) return;
    writeToStandardError(`\r${text}\x1b[K`);
    this.shownAt = millisecondsNow();
    this.isShown = true;
  }

  clear(): void {
    if (this.isShown) writeToStandardError('\r\x1b[K');
    this.isShown = false;
  }
}
