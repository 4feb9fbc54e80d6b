import type { GapCode } from '../../process/runtime/faults.ts';
import type { Layout } from '../../process/runtime/layout.ts';
import { Column } from '../../support/columns.ts';
import { counted, percent } from '../../support/text.ts';
import type { Language } from '../../unwind/language.ts';

/** Fewer than this are listed by `health`, and bring no warning. */
const NOTABLE_SHARE = 0.01;

export interface LanguageGap {
  code: GapCode;
  message: string;
}

export interface LanguageHealth {
  language: string;
  /** Both are null where its layout was not read. */
  version: string | null;
  source: string | null;
  /** Those that have its frames, or ought to. */
  samples: number;
  gaps: (LanguageGap & { samples: number; example: number })[];
}

/** Counts each sample once, however often it is walked. */
export class GapTally {
  private readonly tallies = new Map<Language, LanguageHealth & { seen: Column<Uint8Array> }>();

  /** For `count` samples, from one on. */
  add(
    sample: number,
    language: Language,
    layout: Layout | undefined,
    gap?: LanguageGap,
    count = 1,
  ): void {
    const tally = this.tallies.get(language) ?? {
      ...{ language: language.title, version: null, source: null, samples: 0, gaps: [] },
      seen: new Column(Uint8Array),
    };
    this.tallies.set(language, tally);
    const { seen } = tally;
    const end = sample + count;
    if (end > seen.length) {
      seen.reserve(end - seen.length);
      seen.length = end;
    }
    const { values } = seen;
    let [example, fresh] = [-1, 0];
    for (let at = sample; at < end; at++) {
      if (values[at] === 0 && fresh++ === 0) example = at;
      values[at] = 1;
    }
    if (fresh === 0) return;
    tally.samples += fresh;
    if (layout) [tally.version, tally.source] = [layout.version, layout.source];
    if (gap === undefined) return;
    const known = tally.gaps.find(({ code }) => code === gap.code);
    if (known) known.samples += fresh;
    else tally.gaps.push({ code: gap.code, message: gap.message, samples: fresh, example });
  }

  get health(): LanguageHealth[] {
    return Array.from(this.tallies.values(), ({ language, version, source, samples, gaps }) => ({
      ...{ language, version, source, samples },
      gaps: gaps.map((gap) => ({ ...gap })).sort((a, b) => b.samples - a.samples),
    }));
  }

  /** One whose frames the sampler could not read. */
  get unreadLanguage(): string | null {
    const isUnread = ({ gaps }: LanguageHealth): boolean =>
      gaps.some(({ code }) => code === 'not-read');
    return this.health.find(isUnread)?.language ?? null;
  }

  get warnings(): string[] {
    return this.health.flatMap(({ language, samples, gaps }) =>
      gaps
        .filter((gap) => gap.samples > NOTABLE_SHARE * samples)
        .map(({ samples: count, code, example, message }) =>
          count === samples
            ? `${language}'s own frames are missing [${code}]. ${message}`
            : `${language}'s own frames are missing or unnamed in ${counted(count, 'stack')}, or ${percent(count, samples)} of those that run it [${code}], such as sample ${example}. ${message}`,
        ),
    );
  }
}
