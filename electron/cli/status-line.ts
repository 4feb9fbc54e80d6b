const INTERVAL_MS = 200;

/** A line of progress on a terminal that is rewritten in place. Elsewhere it prints nothing. */
export class StatusLine {
  private shownAt = performance.now();
  private isShown = false;

  show(text: string): void {
    if (!process.stderr.isTTY || performance.now() - this.shownAt < INTERVAL_MS) return;
    process.stderr.write(`\r${text}\x1b[K`);
    this.shownAt = performance.now();
    this.isShown = true;
  }

  clear(): void {
    if (this.isShown) process.stderr.write('\r\x1b[K');
    this.isShown = false;
  }
}
