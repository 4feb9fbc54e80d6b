/** Rules for code that no table covers. Each needs evidence, and is shown as a guess. */
import { rowWithoutTable } from '../tables/module-tables.ts';
import type { Row, RuleSource } from '../tables/unwind-table.ts';
import type { Site } from './sites.ts';

export function isGuess(source: RuleSource): boolean {
  return source === 'inferred' || source === 'frame-pointer';
}

export function guessRow(site: Site): Row | null {
  const { address, symbol } = site;
  const tables = site.module.binary?.tables;
  if (tables === undefined || site.damage !== null) return null;
  const { arch, code } = tables;
  // A function's cold part has a symbol of its own, but is jumped to with the frame in place.
  const start = symbol && !symbol.sizeless && !symbol.name.includes('.cold') ? symbol.start : null;

  if (!site.isReturn && (address === start || arch.isReturn(code, address))) {
    return rowWithoutTable('inferred', address, address + 1, arch.entryRule);
  }
  // Linux's arm64 vDSO has no table, and its functions are of this kind.
  if (!site.isReturn && symbol && start !== null && arch.isFramelessLeaf(code, start, symbol.end)) {
    return rowWithoutTable('inferred', start, symbol.end, arch.entryRule);
  }
  const prologueEnd = symbol ? arch.framePrologueEnd(code, symbol.start) : undefined;
  if (symbol && prologueEnd !== undefined && address >= prologueEnd) {
    return rowWithoutTable('frame-pointer', prologueEnd, symbol.end, arch.framePointerRule);
  }
  return null;
}
