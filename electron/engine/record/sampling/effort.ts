/** Keeps work that can be left undone to a share of the time, after an allowance to begin with. */
export class Effort {
  private readonly allowance: number;
  private readonly share: number;
  private left: number;
  private at = performance.now();

  constructor(milliseconds: number, share: number) {
    this.allowance = this.left = milliseconds;
    this.share = share;
  }

  spend(work: () => unknown): void {
    const began = performance.now();
    this.left = Math.min(this.allowance, this.left + this.share * (began - this.at));
    this.at = began;
    if (this.left <= 0) return;
    work();
    this.left -= performance.now() - began;
  }
}
