import type { FrameRule } from '../arch/rules/frame-rule.ts';
import type { CodeMap, Extent } from './code-map.ts';
import { Flow, type Survey } from './flow.ts';
import { FrameState } from './frame-state.ts';
import type { ReturningCalls } from './returning-calls.ts';
import { Routine } from './routine.ts';
import { ruleOf } from './state-rule.ts';
import { bestTrial } from './trials.ts';
import { isFromCfa } from './values.ts';

const STEPS_PER_BYTE = 8;
const FEWEST_STEPS = 50_000;
const MOST_STEPS = 2_000_000;
const PASSES = 2;
const WAY_BACK_BYTES = 256;
const LONGEST_INSTRUCTION = 15;

/** What the analysis of other extents has to say. */
export interface Surroundings {
  /** The state in which other code jumps to an address of this extent. */
  arrivalAt(address: number): FrameState | undefined;
  stateAt(address: number): FrameState | undefined;
}

export interface InferredInstruction {
  start: number;
  end: number;
  rule: FrameRule;
  /** How far the frame pointer lies above the stack pointer, where that is fixed. */
  framePointerHeight: number | null;
}

interface SettledInstruction extends InferredInstruction {
  /** How many flows were accepted before its own. */
  turn: number;
}

/** Leaves out those that start inside one that was settled earlier, so that an answer never changes. */
function withoutMisreadings(sorted: SettledInstruction[]): SettledInstruction[] {
  const kept: SettledInstruction[] = [];
  for (const instruction of sorted) {
    const previous = kept.at(-1);
    const isInside =
      previous && instruction.start < previous.end && instruction.turn > previous.turn;
    if (!isInside) kept.push(instruction);
  }
  return kept;
}

/** Finds the state at each instruction of an extent: from known starts, and then by trial. */
export class ExtentSurvey implements Survey {
  readonly code: CodeMap;
  readonly calls: ReturningCalls;
  readonly extent: Extent;
  readonly labels = new Set<number>();
  allowance: number;
  private readonly surroundings: Surroundings | undefined;
  private readonly settled = new Map<
    number,
    { state: FrameState; routine: Routine; turn: number }
  >();
  private turns = 0;
  private readonly routines: Routine[] = [];

  constructor(code: CodeMap, calls: ReturningCalls, extent: Extent, surroundings?: Surroundings) {
    this.code = code;
    this.calls = calls;
    this.extent = extent;
    this.surroundings = surroundings;
    this.allowance = Math.min(
      MOST_STEPS,
      FEWEST_STEPS + STEPS_PER_BYTE * (extent.end - extent.start),
    );
    for (let at = extent.start; at < extent.end; at += code.at(at).size) {
      const { control, target } = code.at(at);
      if (target !== null && control !== 'call') this.labels.add(target);
    }
  }

  /**
   * What is settled stays so, and it may stop once the instruction that holds `wanted` is. True if
   * it has gone through the whole extent.
   */
  settle(wanted?: number): boolean {
    // Code may be confirmed only by joining what comes after it.
    for (let pass = 1; pass <= PASSES; pass++) {
      if (!this.settleAll(pass === PASSES, wanted)) return false;
    }
    return true;
  }

  settledAt(address: number): FrameState | undefined {
    const found = this.settled.get(address);
    return found?.routine.isSound ? found.state : undefined;
  }

  arrivalAt(address: number): FrameState | undefined {
    return this.extent.isNamed || !this.isWithin(address)
      ? undefined
      : this.surroundings?.arrivalAt(address);
  }

  /** The states in which the extent's code is followed into other code. */
  exits(): Map<number, FrameState> {
    const exits = new Map<number, FrameState>();
    for (const label of this.labels) {
      const state = this.isWithin(label) ? undefined : this.settledAt(label);
      if (state) exits.set(label, state);
    }
    return exits;
  }

  /** In address order. */
  instructions(): InferredInstruction[] {
    const found: SettledInstruction[] = [];
    let last: { state: FrameState; rule: FrameRule | null } | undefined;
    for (const [start, { state, routine, turn }] of this.settled) {
      if (!routine.isSound || !this.isWithin(start)) continue;
      if (last?.state !== state) last = { state, rule: ruleOf(state, routine.prefersFp) };
      if (last.rule === null) continue;
      const framePointerHeight =
        isFromCfa(state.fp) && isFromCfa(state.sp) ? state.fp - state.sp : null;
      found.push({
        start,
        end: start + this.code.at(start).size,
        rule: last.rule,
        framePointerHeight,
        turn,
      });
    }
    return withoutMisreadings(found.sort((a, b) => a.start - b.start));
  }

  private isWithin(address: number): boolean {
    return address >= this.extent.start && address < this.extent.end;
  }

  private covers(address: number): boolean {
    for (let start = address; start > address - LONGEST_INSTRUCTION; start--) {
      if (this.settledAt(start)) return address < start + this.code.at(start).size;
    }
    return false;
  }

  private settleAll(isLastPass: boolean, wanted: number | undefined): boolean {
    const { code, extent } = this;
    let previous: Routine | undefined;
    let startsBlock = true;
    for (let at = extent.start; at < extent.end && this.allowance > 0;) {
      if (!this.settled.has(at) && !code.startsFunction(at)) {
        const end = code.afterPadding(at);
        while (at < end && !this.settled.has(at)) at++;
        if (at >= extent.end) break;
      }
      if (!this.settled.has(at) && (startsBlock || code.startsFunction(at))) {
        this.settleFrom(at, previous, isLastPass);
        if (wanted !== undefined && this.covers(wanted)) return false;
      }
      const routine = this.settled.get(at)?.routine;
      const { size, control } = code.at(at);
      previous = routine ?? previous;
      startsBlock = routine !== undefined || !['next', 'branch', 'syscall'].includes(control);
      at += size;
    }
    return true;
  }

  private settleFrom(address: number, previous: Routine | undefined, isLastPass: boolean): void {
    const { code } = this;
    if (code.startsFunction(address)) {
      const state =
        address === code.entry
          ? FrameState.withoutCaller(code.arch, address, code.isProgram ? 'root' : 'uncalled')
          : FrameState.atEntry(code.arch);
      const flow = Flow.from(this, address, state);
      this.accept(flow, new Routine(!flow.isContradicted, true));
      return;
    }
    const arriving = this.surroundings?.arrivalAt(address);
    if (arriving) {
      const flow = Flow.from(this, address, arriving);
      if (!flow.isContradicted) this.accept(flow, new Routine(true, arriving.isBalanced));
      return;
    }
    const around = this.routines.findLast((routine) => routine.surrounds(address));
    const trial = bestTrial(this, address, { previous, around }, isLastPass);
    if (trial) this.accept(trial.flow, trial.routine ?? new Routine(true, true));
    else if (isLastPass) this.settleByWayBack(address);
  }

  /** A cold case of a switch is entered through the table alone, but jumps back to its function. */
  private settleByWayBack(address: number): void {
    const { code } = this;
    for (
      let at = address;
      this.isWithin(at) && at < address + WAY_BACK_BYTES;
      at += code.at(at).size
    ) {
      const { control, target } = code.at(at);
      if (target === null || control === 'call' || this.isWithin(target)) continue;
      const state = code.startsFunction(target) ? undefined : this.surroundings?.stateAt(target);
      const flow = state && Flow.from(this, address, state);
      if (flow?.isConfirmed && !flow.isContradicted && !flow.isDoubtful) {
        this.accept(flow, new Routine(true, false));
      }
      return;
    }
  }

  private accept(flow: Flow, routine: Routine): void {
    if (this.routines.at(-1) !== routine) this.routines.push(routine);
    const turn = this.turns++;
    for (const [address, state] of flow.states) {
      this.settled.set(address, { state, routine, turn });
      routine.note(address, state, this.code.at(address), this.isWithin(address));
    }
  }
}
