import { Column } from '../../support/columns.ts';
import type { Label } from '../model/stack-profile.ts';
import { ParsedProfile } from './parsed-profile.ts';

/** Each sample has a weight in just one type, so hundreds of types cost no more than one. */
export class SparseProfile extends ParsedProfile {
  /** The first type is the count of all samples. */
  countsSamples = false;
  private readonly type = new Column(Int32Array);

  addWeighted(stack: number, type: number, weight: number, labels: Label[]): void {
    this.addSampleAt(stack, [weight], labels);
    this.type.push(type);
  }

  override value(sample: number, type: number): number {
    if (type === 0 && this.countsSamples) return 1;
    return this.type.values[sample] === type ? this.values.values[sample] : 0;
  }
}
