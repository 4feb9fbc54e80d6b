import type { Binary } from '../binary/binary.ts';
import { KeptRecords, NOT_KEPT } from '../support/kept-records.ts';
import type { PlainRule } from './plain-rule.ts';
import type { Site } from './sites.ts';

/** The plain rules that earlier runs found in one binary. Many sites share each, so a site's record has the negative key of its rule's, and its offset in its entry. */
export class KeptRules {
  private readonly records: KeptRecords;
  private readonly saved: (PlainRule | undefined)[];
  private readonly newKeys = new Map<PlainRule, number>();

  static of(binary: Binary | null): KeptRules | undefined {
    const records = KeptRecords.of(binary?.cached('rules'));
    return records && new KeptRules(records);
  }

  private constructor(records: KeptRecords) {
    this.records = records;
    this.saved = new Array<undefined>(records.lastUpTo(-1) + 1).fill(undefined);
  }

  /** It also gives the site the start of its entry. */
  get(site: Site): PlainRule | undefined {
    const { records } = this;
    const place = records.find(site.key);
    if (place === NOT_KEPT || site.key < 0) return undefined;
    const key = records.words[place];
    site.keptStart = site.address - records.words[place + 1];
    return (this.saved[-1 - key] ??= this.read(key));
  }

  private read(key: number): PlainRule | undefined {
    const { records } = this;
    const place = records.find(key);
    return place === NOT_KEPT ? undefined : records.words.subarray(place, records.endOf(place));
  }

  add(site: Site, rule: PlainRule): void {
    const { records, newKeys, saved } = this;
    if (site.key < 0) return;
    let key = newKeys.get(rule);
    if (key === undefined) {
      newKeys.set(rule, (key = -1 - saved.length - newKeys.size));
      records.add(key, Array.from(rule));
    }
    records.add(site.key, [key, site.address - (site.entryStart ?? NaN)]);
  }
}
