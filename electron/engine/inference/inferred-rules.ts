import type { Binary } from '../binary/binary.ts';
import { lastAtOrBefore } from '../support/columns.ts';
import { attempt } from '../support/errors.ts';
import { rowWithoutTable } from '../tables/module-tables.ts';
import type { Row } from '../tables/rows/unwind-table.ts';
import { CodeMap, type Extent } from './code-map.ts';
import { ExtentSurvey, type InferredInstruction, type Surroundings } from './extent-survey.ts';
import type { FrameState } from './frame-state.ts';
import { KeptInstructions } from './kept-instructions.ts';
import { ReturningCalls } from './returning-calls.ts';

const MOST_INSTRUCTIONS_KEPT = 1 << 19;
/** Of the code that jumps into one extent, no more than this is analysed for its sake. */
const MOST_BYTES_CONSULTED = 2 << 20;

const SHORT_EXTENT = 1024;

interface Analysis {
  /** In address order. */
  instructions: InferredInstruction[];
  isWhole: boolean;
}

function holding(all: InferredInstruction[], address: number): InferredInstruction | undefined {
  const index = lastAtOrBefore(all.length, (position) => all[position].start, address);
  return index >= 0 && address < all[index].end ? all[index] : undefined;
}

const keyOf = ({ start, end }: Extent): string => `${start} ${end}`;
const rowOf = (found: InferredInstruction | undefined): Row | undefined =>
  found && rowWithoutTable('inferred', found.start, found.end, found.rule);
const byBinary = new WeakMap<Binary, InferredRules>();

/** Rules read off a binary's code, an extent at a time. They are guesses, however good. */
export class InferredRules {
  private readonly code: CodeMap;
  private readonly calls: ReturningCalls;
  private readonly analysed = new Map<string, Analysis>();
  private readonly exits = new Map<string, Map<number, FrameState>>();
  private readonly onDisk: KeptInstructions;
  private kept = 0;

  private constructor(binary: Binary) {
    this.code = new CodeMap(binary);
    this.onDisk = new KeptInstructions(this.code);
    this.calls = new ReturningCalls(this.code);
  }

  static of(binary: Binary): InferredRules {
    let rules = byBinary.get(binary);
    if (rules === undefined) byBinary.set(binary, (rules = new InferredRules(binary)));
    return rules;
  }

  /** The instruction that holds an address, if there is a rule for it. */
  at(address: number): InferredInstruction | undefined {
    return this.onDisk.at(address, () => this.analyse(address));
  }

  private analyse(address: number): InferredInstruction | undefined {
    const extent = attempt(() => this.code.extentAt(address));
    if (extent === undefined) return undefined;
    let analysis = this.analysed.get(keyOf(extent));
    // Start-up code has no table, and in a stripped library it runs on into all that follows it.
    if (analysis === undefined && this.mayStopEarly(extent))
      analysis = this.survey(extent, address);
    const found = analysis && holding(analysis.instructions, address);
    return (
      found ?? (analysis?.isWhole ? undefined : holding(this.survey(extent).instructions, address))
    );
  }

  /** With a link register, later code may still decide which register a function's rules use. */
  private mayStopEarly({ start, end, isNamed }: Extent): boolean {
    return !isNamed && end - start > SHORT_EXTENT && this.code.arch.linkRegister === null;
  }

  /** The same, as a row. */
  readonly rowAt = (address: number): Row | undefined => rowOf(this.at(address));

  /** For a pass over all the code, which would only flood the cache. */
  uncachedRowAt(address: number): Row | undefined {
    return rowOf(this.analyse(address));
  }

  /** The instructions that have rules and start within a range, in order. */
  *within(from: number, to: number): Generator<InferredInstruction> {
    const { code } = this;
    for (const range of code.ranges) {
      const end = Math.min(to, range.end);
      for (let at = Math.max(from, range.start); at < end;) {
        const found = this.analyse(at);
        if (found?.start === at) yield found;
        at = found?.start === at ? found.end : at + code.arch.instructionSet.alignment;
      }
    }
  }

  private survey(extent: Extent, wanted?: number): Analysis {
    if (this.kept > MOST_INSTRUCTIONS_KEPT) {
      this.analysed.clear();
      this.exits.clear();
      this.kept = 0;
    }
    const survey = attempt(
      () => new ExtentSurvey(this.code, this.calls, extent, this.surroundingsOf(extent)),
    );
    const isWhole = attempt(() => survey?.settle(wanted)) ?? true;
    const analysis = { instructions: attempt(() => survey?.instructions()) ?? [], isWhole };
    this.analysed.set(keyOf(extent), analysis);
    this.kept += analysis.instructions.length + 1;
    return analysis;
  }

  /** Without regard to what jumps into the extent, so that analyses do not nest further. */
  private surveyAlone(extent: Extent): ExtentSurvey {
    const survey = new ExtentSurvey(this.code, this.calls, extent);
    survey.settle();
    return survey;
  }

  private surroundingsOf({ start, end }: Extent): Surroundings {
    const { code } = this;
    const charged = new Set<string>();
    let allowance = MOST_BYTES_CONSULTED;
    const consult = (address: number, purpose: string): Extent | undefined => {
      const other = code.extentAt(address);
      if (other === undefined) return undefined;
      const key = `${keyOf(other)} ${purpose}`;
      if (!charged.has(key)) allowance -= other.end - other.start;
      charged.add(key);
      return allowance >= 0 ? other : undefined;
    };
    return {
      arrivalAt: (address) => {
        for (const jump of code.branches.jumpsTo(address, start, end)) {
          const source = consult(jump, 'exits');
          const state = source && this.exitsOf(source).get(address);
          if (state) return state;
        }
        return undefined;
      },
      stateAt: (address) => {
        const other = consult(address, String(address));
        return other && this.surveyAlone(other).settledAt(address);
      },
    };
  }

  private exitsOf(extent: Extent): Map<number, FrameState> {
    let exits = this.exits.get(keyOf(extent));
    if (exits === undefined) {
      exits = this.surveyAlone(extent).exits();
      this.exits.set(keyOf(extent), exits);
    }
    return exits;
  }
}
