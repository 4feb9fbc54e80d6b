import { Column } from '../../support/columns.ts';

/** Stand-ins have negative labels, and take the odd places. */
export const placeOf = (label: number): number => (label << 1) ^ (label >> 31);

/** A short list of numbers for each label of a tree of stacks. native/bulk/naming.h reads it too. */
export class LabelLists {
  /** By `placeOf` the label. */
  starts = new Int32Array(1024);
  /** Each list follows its length. */
  readonly numbers = new Column(Int32Array);
  longest = 0;

  /** Where the label's list starts in `numbers`, or 0 if it has none yet. */
  startOf(label: number): number {
    const place = placeOf(label);
    return place < this.starts.length ? this.starts[place] : 0;
  }

  includes(start: number, wanted: number): boolean {
    const { values } = this.numbers;
    for (let at = 0; at < values[start - 1]; at++) if (values[start + at] === wanted) return true;
    return false;
  }

  /** Returns its start. */
  set(label: number, list: number[]): number {
    const { numbers } = this;
    numbers.reserve(1 + list.length);
    const { values } = numbers;
    const start = numbers.length + 1;
    values[start - 1] = list.length;
    for (let at = 0; at < list.length; at++) values[start + at] = list[at];
    numbers.length = start + list.length;
    if (list.length > this.longest) this.longest = list.length;
    const place = placeOf(label);
    if (place >= this.starts.length) {
      const larger = new Int32Array(2 * place);
      larger.set(this.starts);
      this.starts = larger;
    }
    return (this.starts[place] = start);
  }
}
