import { joinWords, WORD_RANGE } from '../../bytes/addresses.ts';

/** The time of the records that perf makes up, about what was there before it began. */
export const BEFORE_START = -Infinity;

/** The time of a sample that sums up the whole recording. */
export const UNDATED = Number.MAX_VALUE;

/** Turns perf's 64-bit times into numbers that are exact, whichever clock they are from. */
export class Clock {
  baseHigh: number | undefined;
  earliest = Infinity;
  latest = BEFORE_START;

  note(low: number, high: number): number {
    if (low === 0 && high === 0) return BEFORE_START;
    const time = (high - (this.baseHigh ??= high)) * WORD_RANGE + low;
    this.cover(time, time);
    return time;
  }

  cover(earliest: number, latest: number): void {
    this.earliest = Math.min(this.earliest, earliest);
    this.latest = Math.max(this.latest, latest);
  }

  /** For a record without a time: just after those before it. */
  next(): number {
    if (this.latest === BEFORE_START) return this.note(1, 0);
    return ++this.latest;
  }

  /** Only once every time has been noted. */
  sinceStart(time: number): number {
    const known = time === UNDATED ? this.latest : time;
    return known === BEFORE_START ? 0 : known - this.earliest;
  }

  get duration(): number {
    return this.sinceStart(this.latest);
  }

  /** The start, on perf's clock. */
  get epoch(): bigint {
    const earliest = Number.isFinite(this.earliest) ? this.earliest : 0;
    return joinWords(0, this.baseHigh ?? 0) + BigInt(earliest);
  }
}
