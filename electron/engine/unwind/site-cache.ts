import { WORD_RANGE } from '../binary/addresses.ts';
import { AddressSpace } from '../capture/address-space.ts';
import { unboxed } from '../support/columns.ts';
import type { Site, Sites } from './sites.ts';

const INDEX_BITS = 14;
/** The halves of an address, the version of its space with the kind of address, and the site's id. */
const ENTRY_WORDS = 4;

/** Finds the site at a runtime address of one space, and remembers recent answers. */
export class SiteCache {
  space = new AddressSpace(0, false);
  private readonly sites: Sites;
  private readonly entries = new Int32Array(ENTRY_WORDS << INDEX_BITS);

  constructor(sites: Sites) {
    this.sites = sites;
  }

  /** The halves are signed. Undefined where no code is mapped. */
  at(low: number, high: number, isReturn: boolean): Site | undefined {
    const { entries } = this;
    const tag = (this.space.version << 1) | (isReturn ? 1 : 0);
    const entry = ENTRY_WORDS * (Math.imul(low ^ (tag << 12), 0x9e3779b1) >>> (32 - INDEX_BITS));
    if (entries[entry] === low && entries[entry + 1] === high && entries[entry + 2] === tag) {
      return this.sites.all[entries[entry + 3]];
    }
    const site = this.find((low >>> 0) + (high >>> 0) * WORD_RANGE, isReturn);
    // Generated code is replaced without a new mapping.
    if (site?.module.kind === 'file') {
      entries[entry] = low;
      entries[entry + 1] = high;
      entries[entry + 2] = tag;
      entries[entry + 3] = site.id;
    }
    return site;
  }

  private find(address: number, isReturn: boolean): Site | undefined {
    // A call may be the last instruction of its mapping.
    const mapping = this.space.find(isReturn ? address - 1 : address);
    return mapping && this.sites.at(mapping.module, unboxed(address - mapping.origin), isReturn);
  }
}
