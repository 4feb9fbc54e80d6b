import { KeptRecords, NOT_KEPT, type CachedAnswers } from '../support/kept-records.ts';
import type { DwarfSymbols } from '../symbols/dwarf/dwarf-symbols.ts';
import type { OtherFiles } from '../symbols/dwarf/other-files.ts';
import type { SourceFrame } from '../symbols/names/source-frame.ts';

/** DWARF's answers by way of the cache. While that has them all, no section is opened. */
export class KeptFrames {
  private readonly dwarf: () => DwarfSymbols | null;
  /** No entry's key names split units, so nothing more is kept once one is used. */
  private readonly others: OtherFiles;
  private readonly open: (kind: string) => CachedAnswers | undefined;
  private frames: KeptRecords | null | undefined;
  private inlined: KeptRecords | null | undefined;
  private starts: KeptRecords | null | undefined;

  constructor(dwarf: KeptFrames['dwarf'], others: OtherFiles, open: KeptFrames['open']) {
    this.dwarf = dwarf;
    this.others = others;
    this.open = open;
  }

  /** `symbol` is the name that the symbol tables give the address. */
  framesAt(address: number, symbol: string | undefined): SourceFrame[] | undefined {
    if (this.frames === undefined) this.frames = KeptRecords.of(this.open('lines')) ?? null;
    const kept = this.frames;
    const place = kept?.find(address) ?? NOT_KEPT;
    if (kept && place !== NOT_KEPT) return readFrames(kept, place);
    const dwarf = this.dwarf();
    const frames = dwarf?.framesAt(address, symbol);
    if (kept && dwarf && !this.others.usesSplitUnits)
      kept.add(address, recordOf(kept, frames ?? []));
    return frames;
  }

  inlinedAt(address: number): (string | null)[] {
    if (this.inlined === undefined) this.inlined = KeptRecords.of(this.open('inlined')) ?? null;
    const kept = this.inlined;
    const place = kept?.find(address) ?? NOT_KEPT;
    if (kept && place !== NOT_KEPT) {
      const names: (string | null)[] = [];
      for (let at = place; at < kept.endOf(place); at++) names.push(kept.textAt(at));
      return names;
    }
    const dwarf = this.dwarf();
    const names = dwarf?.inlinedAt(address) ?? [];
    if (kept && dwarf && !this.others.usesSplitUnits) {
      kept.add(
        address,
        names.map((name) => kept.wordFor(name)),
      );
    }
    return names;
  }

  startLinesAt(address: number): number[] {
    if (this.starts === undefined) this.starts = KeptRecords.of(this.open('starts')) ?? null;
    const kept = this.starts;
    const place = kept?.find(address) ?? NOT_KEPT;
    if (kept && place !== NOT_KEPT) return [...kept.words.subarray(place, kept.endOf(place))];
    const dwarf = this.dwarf();
    const lines = dwarf?.startLinesAt(address) ?? [];
    if (kept && dwarf && !this.others.usesSplitUnits) kept.add(address, lines);
    return lines;
  }
}

/** Three words for each frame. No line is line 0, as in DWARF. */
function recordOf(kept: KeptRecords, frames: SourceFrame[]): number[] {
  const record: number[] = [];
  for (let depth = 0; depth < frames.length; depth++) {
    const frame = frames[depth];
    record.push(kept.wordFor(frame.function), kept.wordFor(frame.file), frame.line ?? 0);
  }
  return record;
}

function readFrames(kept: KeptRecords, place: number): SourceFrame[] | undefined {
  const frames: SourceFrame[] = [];
  for (let at = place, end = kept.endOf(place); at < end; at += 3) {
    frames.push({
      function: kept.textAt(at),
      file: kept.textAt(at + 1),
      line: kept.words[at + 2] || null,
    });
  }
  return frames.length > 0 ? frames : undefined;
}
