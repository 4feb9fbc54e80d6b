import type { Module } from '../process/modules/module.ts';
import { UserError } from '../support/errors.ts';
import type { FunctionSymbol } from '../symbols/module-symbols.ts';
import type { Row } from '../tables/rows/unwind-table.ts';
import { inferRow } from './inferred-row.ts';
import type { PlainRule } from './plain-rule.ts';
import type { StopCode } from './stop-reasons.ts';

/** Entry code without CFI, as in the dynamic loader, ends within this distance. */
const ENTRY_CODE_BYTES = 256;

const keyOf = (address: number, isReturn: boolean): number => 2 * address + (isReturn ? 1 : 0);

/** A code address that occurs in stacks, with what is known about it. */
export class Site {
  readonly id: number;
  readonly module: Module;
  /** A module offset: where the frame is, or will resume. */
  readonly address: number;
  /** It is a return address, and not the address of an interrupted instruction. */
  readonly isReturn: boolean;
  // All fields are set from the start, so that all sites have one shape in V8.
  /** Both are undefined until a walk has asked. The first is `row`, with what a runtime adds to it. */
  rowToApply: Row | undefined = undefined;
  plainRule: PlainRule | null | undefined = undefined;
  /** `entryStart`, if it came from the cache with that rule. */
  keptStart: number | undefined = undefined;
  /** An earlier run found its row, which is neither a root's nor a signal frame's. */
  hasKeptUsualRow = false;
  /** For a language's frame, the native one that has given way to it. For a host, the site itself. */
  standsFor: Site | null = null;
  /** The same place, as the caller of a language's frames. */
  host: Site | undefined = undefined;
  /** It is a runtime's own code, such as its interpreter. */
  isMachinery = false;
  /** Its row, or why the table could not be read here. A rule from the cache spares the search. */
  private found: Row | string | null | undefined = undefined;
  private inferred: Row | null | undefined = undefined;
  private mayBeCaller: boolean | undefined = undefined;
  private named: FunctionSymbol | null | undefined = undefined;

  constructor(id: number, module: Module, address: number, isReturn: boolean) {
    this.id = id;
    this.module = module;
    this.address = address;
    this.isReturn = isReturn;
  }

  private find(): Row | string | null {
    const { module, address } = this;
    const tables = module.binary?.tables;
    try {
      return (this.isReturn ? tables?.rowForReturnTo(address) : tables?.rowAt(address)) ?? null;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return error.message;
    }
  }

  get row(): Row | null {
    if (this.found === undefined) this.found = this.find();
    return typeof this.found === 'string' ? null : this.found;
  }

  get damage(): string | null {
    return this.row === null && typeof this.found === 'string' ? this.found : null;
  }

  /** Where the table's entry for it starts. */
  get entryStart(): number | undefined {
    return this.keptStart ?? this.row?.origin?.entry.start;
  }

  private get isKnownUsual(): boolean {
    return this.hasKeptUsualRow || Boolean(this.plainRule);
  }

  get isRoot(): boolean {
    return !this.isKnownUsual && this.row?.rule.isRoot === true;
  }

  /** Tells it from the other sites of its module. */
  get key(): number {
    return keyOf(this.address, this.isReturn);
  }

  get wasNamed(): boolean {
    return this.named !== undefined;
  }

  /** An address within the instruction that the frame is executing: for a caller, its call. */
  get lookupAddress(): number {
    const isCall = this.isReturn && (this.isKnownUsual || !this.row?.rule.signalFrame);
    return isCall ? this.address - 1 : this.address;
  }

  get symbol(): FunctionSymbol | null {
    if (this.named === undefined) this.named = this.module.symbolAt(this.lookupAddress) ?? null;
    return this.named;
  }

  get name(): string {
    const { symbol, module } = this;
    return (symbol?.name ?? `${module.name}+${module.hex(this.lookupAddress)}`) + module.mark;
  }

  /** What `auto` falls back on where there is no row. */
  get inferredRow(): Row | null {
    if (this.inferred === undefined) this.inferred = inferRow(this);
    return this.inferred;
  }

  /** Why there is no row. */
  get lackOfRow(): StopCode {
    const { unavailable, kind } = this.module;
    if (this.damage !== null) return 'bad-rule';
    return unavailable?.code ?? (kind === 'file' ? 'no-rule' : 'generated-code');
  }

  get isInEntryCode(): boolean {
    const elf = this.module.binary?.elf;
    const distance = elf ? this.address - elf.relative(elf.header.entry) : -1;
    return distance >= 0 && distance < ENTRY_CODE_BYTES;
  }

  /** Undefined where the code cannot be read. */
  get followsCall(): boolean | undefined {
    const tables = this.module.binary?.tables;
    return tables?.arch.followsCall(tables.code, this.address);
  }

  /** Whether a call, or the kernel's delivery of a signal, can return here. */
  get canBeCaller(): boolean {
    return (this.mayBeCaller ??= this.followsCall !== false || this.row?.rule.signalFrame === true);
  }
}

/** Interns sites, so that each address is looked up once however often it is sampled. */
export class Sites {
  /** By id. */
  readonly all: Site[] = [];
  /** For the profiles that are made of these. */
  readonly moduleRanks = new Map<string, number>();
  private readonly byModule: (Map<number, Site> | undefined)[] = [];

  at(module: Module, address: number, isReturn: boolean): Site {
    const known = (this.byModule[module.id] ??= new Map<number, Site>());
    const key = keyOf(address, isReturn);
    let site = known.get(key);
    if (site === undefined) {
      site = new Site(this.all.length, module, address, isReturn);
      // A module speaks up, and knows its base, only once its binary has been sought.
      if (known.size === 0) void module.binary;
      this.all.push(site);
      known.set(key, site);
    }
    return site;
  }

  /** Code that is inlined at a site would pass for the caller of the frames inside it, so its host has none. */
  hostAt(site: Site): Site {
    if (site.host) return site.host;
    const host = new Site(this.all.length, site.module, site.address, site.isReturn);
    [host.standsFor, host.isMachinery] = [site, site.isMachinery];
    this.all.push(host);
    return (site.host = host);
  }
}
