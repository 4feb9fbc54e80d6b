import type { LayoutFacts } from '../samples/events.ts';
import { RuntimeFault } from './faults.ts';

/** A runtime's offsets, constants and addresses by name, such as `PyCodeObject.co_name`. */
export class Layout {
  readonly version: string;
  /** Where most of them came from, as a phrase. */
  readonly source: string;
  private readonly values: Map<string, number>;
  private readonly otherSources: Map<string, string>;

  constructor({ version, source, values, otherSources = {} }: LayoutFacts) {
    [this.version, this.source] = [version, source];
    this.values = new Map(Object.entries(values));
    this.otherSources = new Map(Object.entries(otherSources));
  }

  has(name: string): boolean {
    return this.values.has(name);
  }

  get(name: string): number {
    const value = this.values.get(name);
    if (value !== undefined) return value;
    throw new RuntimeFault('unknown-version', `Version ${this.version} does not describe ${name}.`);
  }

  sourceOf(name: string): string {
    return this.otherSources.get(name) ?? this.source;
  }
}
