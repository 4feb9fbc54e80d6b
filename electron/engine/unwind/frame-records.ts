import { attempt } from '../support/errors.ts';
import { NOT_KEPT } from '../support/kept-records.ts';
import { framePointerRanges, type FramePointerRange } from '../tables/go/frame-pointers.ts';
import type { ModuleTables } from '../tables/module-tables.ts';
import type { Site } from './sites.ts';

/** By the start of a function. */
const goRanges = new WeakMap<ModuleTables, Map<number, FramePointerRange[]>>();
const answers = new WeakMap<Site, boolean>();

function tableShowsRecord({ row, module, lookupAddress }: Site): boolean {
  const tables = module.binary?.tables;
  if (!row?.origin || tables === undefined || row.rule.role || row.rule.signalFrame) return false;
  const { arch, code, go } = tables;
  const func = go?.pclntab.functionAt(lookupAddress);
  if (go && func) {
    const known = goRanges.get(tables) ?? new Map<number, FramePointerRange[]>();
    const ranges = known.get(func.start) ?? framePointerRanges(go.pclntab, func, arch, code);
    goRanges.set(tables, known.set(func.start, ranges));
    return ranges.find(({ end }) => lookupAddress < end)?.state === 'valid';
  }
  const { rule } = row;
  const [saved, link] = [rule.ruleFor(arch.fp), rule.ruleFor(rule.returnRegister)];
  if (saved?.kind !== 'offset' || link?.kind !== 'offset' || link.value !== saved.value + 8)
    return false;
  if (rule.cfaExpression) return false;
  if (rule.cfaRegister === arch.fp) return rule.cfaOffset === -saved.value;
  // arm64's tables go on counting from the stack pointer after the frame pointer has been set.
  return arch.setsFramePointer(code, row.origin.entry.start, lookupAddress);
}

/** Whether the site's table shows that the frame pointer leads to the function's own caller. */
export function showsRecord(site: Site): boolean {
  let answer = answers.get(site);
  if (answer === undefined)
    answers.set(site, (answer = attempt(() => tableShowsRecord(site)) ?? false));
  return answer;
}

/** `showsRecord`, from an earlier run where it can. That also spares the site its search for a row. */
export function recallRecord(site: Site): boolean {
  const { binary } = site.module;
  const kept = binary?.recordsSoFar('records');
  const place = kept?.find(site.key) ?? NOT_KEPT;
  if (kept && place !== NOT_KEPT) {
    site.hasKeptUsualRow = true;
    return kept.words[place] === 1;
  }
  const answer = attempt(() => tableShowsRecord(site)) ?? false;
  const rule = site.row?.rule;
  if (rule && !rule.isRoot && !rule.signalFrame)
    binary?.recordsSoFar('records')?.add(site.key, [Number(answer)]);
  return answer;
}
