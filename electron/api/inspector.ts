import { hex, parseAddress, type Hex } from '../engine/binary/addresses.ts';
import type { Binary } from '../engine/binary/binary.ts';
import { attempt, UserError } from '../engine/support/errors.ts';
import type { Work } from '../engine/support/work.ts';
import { DeltaPages } from '../engine/tables/delta-pages.ts';
import type { DeltaOptions } from '../engine/tables/deltas.ts';
import type { Request, Responses } from './contract.ts';
import type { Tasks } from './tasks.ts';

/** Answers the page's questions about one binary, and keeps what was slow to work out. */
export class Inspector {
  readonly binary: Binary;
  private readonly tasks: Tasks;
  private readonly results = new Map<string, Promise<unknown>>();

  constructor(binary: Binary, tasks: Tasks) {
    this.binary = binary;
    this.tasks = tasks;
  }

  /** Work that fails or is cancelled is forgotten, so that it can be asked for again. */
  private once<T>(label: string, key: unknown, work: () => Work<T>): Promise<T> {
    const name = JSON.stringify([label, key]);
    let result = this.results.get(name) as Promise<T> | undefined;
    if (result === undefined) {
      result = this.tasks.run(label, work());
      this.results.set(name, result);
      result.catch(() => this.results.delete(name));
    }
    return result;
  }

  private pages({ raw, source }: DeltaOptions): Promise<DeltaPages> {
    return this.once('Indexing rows', [raw, source], () =>
      DeltaPages.open(this.binary, { raw, source }),
    );
  }

  offsetOf(address: string): number {
    return this.binary.elf.relative(parseAddress(address));
  }

  async listDeltas(request: Request<'listDeltas'>): Promise<Responses['listDeltas']> {
    const pages = await this.pages(request);
    return { total: pages.rowCount, rows: pages.rows(request.offset, request.limit) };
  }

  async locateDelta(request: Request<'locateDelta'>): Promise<Responses['locateDelta']> {
    const pages = await this.pages(request);
    const address = parseAddress(request.address);
    const row = pages.rowNumberAt(this.binary.elf.relative(address));
    const found = pages.rows(row, 1).at(0);
    return {
      row,
      covers: !!found && BigInt(found.start) <= address && address < BigInt(found.end),
    };
  }

  /** An address, or else a function: by its whole name if possible, or by a part. */
  async findAddress(query: string): Promise<Hex> {
    const { binary } = this;
    const text = query.trim();
    const address = attempt(() => parseAddress(text));
    const isInFile = address !== undefined && binary.elf.loadAt(binary.elf.relative(address));
    // `add` and `face` are both names and numbers, so digits must lead for it to be an address.
    if (isInFile && /^\d/.test(text)) return hex(address);
    const found = await this.tasks.run('Searching names', binary.symbols.search(text));
    const best =
      found.find(({ name }) => name === text || name.startsWith(`${text}(`)) ?? found.at(0);
    if (best) return binary.hex(best.start);
    if (isInFile) return hex(address);
    throw new UserError(
      `"${text}" is neither an address in ${binary.elf.name} nor part of a function's name.`,
    );
  }
}
