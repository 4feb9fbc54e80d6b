/** Gathers the samples of `perf script` text, with the types and labels that their perf.data would have. */
import { UserError } from '../../support/errors.ts';
import { requireHeap } from '../../support/heap.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';
import { counted, percent } from '../../support/text.ts';
import type { Label } from '../model/stack-profile.ts';
import type { ScriptFrame } from './perf-script-frames.ts';
import { threadFields, type SplitHeading } from './perf-script-heading.ts';
import { haveTwoChains, ScriptStacks, withSecondChain } from './perf-script-stacks.ts';
import { SparseProfile } from './sparse-profile.ts';
import { decodeRaw, detached } from './streamed-lines.ts';

const CLOCK = /^(cpu-clock|task-clock|offcpu-time)\b/;
const JUDGED_SAMPLES = 32;
const LABEL_KEYS = ['thread', 'pid', 'tid', 'cpu'] as const;

interface ScriptEvent {
  name: string;
  type: number;
  hasPeriods: boolean;
  /** By the text of a heading's first fields. */
  labels: Map<string, Label[]>;
}

export class ScriptSamples {
  private readonly profile = new SparseProfile('perf script text', ['samples', 'count']);
  private readonly stacks = new ScriptStacks(this.profile);
  private readonly events = new Map<string | undefined, ScriptEvent>();
  private readonly name: string;
  private firstPeriod: number | undefined;
  private earliest = Infinity;
  private latest = -Infinity;
  private lost = 0;
  private hasCallGraphs = false;
  /** The first samples wait here, as they show whether all have two chains. */
  private readonly waiting: [SplitHeading, ScriptFrame[]][] = [];
  private hasTwoChains: boolean | undefined;

  constructor(name: string) {
    this.name = name;
    this.profile.countsSamples = true;
  }

  private eventOf({ event: raw, period }: SplitHeading): ScriptEvent {
    let event = this.events.get(raw);
    if (event === undefined) {
      const [name, type] = [raw ? decodeRaw(raw) : 'period', this.events.size + 1];
      requireWithin(LIMITS.events, type, this.name);
      event = { name, type, hasPeriods: period !== undefined, labels: new Map() };
      this.events.set(raw && detached(raw), event);
    }
    return event;
  }

  private labelsOf(event: ScriptEvent, threadText: string): Label[] {
    let labels = event.labels.get(threadText);
    if (labels === undefined) {
      requireHeap(this.name, 8);
      const fields = threadFields(decodeRaw(threadText));
      labels = LABEL_KEYS.flatMap((key) => (fields[key] ? { key, value: fields[key] } : []));
      // The profile keeps no empty list, and the event may yet have to be added to it.
      if (labels.length === 0) labels.push({ key: 'event', value: event.name });
      event.labels.set(detached(threadText), labels);
    }
    return labels;
  }

  private addWaiting(): void {
    this.hasTwoChains ??= haveTwoChains(this.waiting.map(([, frames]) => frames));
    for (const [heading, frames] of this.waiting.splice(0)) this.add(heading, frames);
  }

  add(heading: SplitHeading, frames: ScriptFrame[]): void {
    if (this.hasTwoChains === undefined) {
      if (this.waiting.push([heading, frames]) === JUDGED_SAMPLES) this.addWaiting();
      return;
    }
    const { seconds, period, threadText } = heading;
    const event = this.eventOf(heading);
    const labels = this.labelsOf(event, threadText);
    const hasCallGraph = heading.frame === undefined;
    const stack = this.stacks.add(
      this.hasTwoChains ? withSecondChain(frames) : frames,
      hasCallGraph,
    );
    this.hasCallGraphs ||= hasCallGraph && frames.length > 0;
    this.profile.addWeighted(stack, event.type, period ?? 1, labels);
    this.firstPeriod ??= period;
    // These are stamped with a time beyond any real one.
    if (seconds === undefined || event.name === 'offcpu-time') return;
    this.earliest = Math.min(this.earliest, seconds);
    this.latest = Math.max(this.latest, seconds);
  }

  noteSideBand(text: string): void {
    this.lost += Number(/^ ?PERF_RECORD_LOST.* lost (\d{1,15})/.exec(text)?.[1] ?? 0);
  }

  private addTypes(): void {
    const { profile } = this;
    const events = [...this.events.values()];
    const isAlone = events.length === 1;
    if (isAlone && !events[0].hasPeriods) return;
    for (const { name, hasPeriods, labels } of events) {
      const isClock = hasPeriods && CLOCK.test(name);
      profile.sampleTypes.push({
        name: isAlone && isClock && name !== 'offcpu-time' ? 'cpu' : name,
        unit: isClock ? 'nanoseconds' : 'count',
      });
      for (const list of isAlone ? [] : labels.values())
        if (list[0].key !== 'event') list.push({ key: 'event', value: name });
    }
    if (!isAlone) profile.mixedEvents = events.map(({ name }) => name);
    else profile.addFacts({ periodType: profile.sampleTypes[1], period: this.firstPeriod });
  }

  private doubts(): string[] {
    const { incomplete } = this.stacks;
    const samples = this.profile.stack.length;
    const share = `${counted(incomplete, 'stack')} (${percent(incomplete, samples)})`;
    const unproven = [
      'perf unwound these stacks, and its text cannot prove them.',
      incomplete > 0 &&
        `${share} under [incomplete], for want of a function known to start a thread.`,
      'Open the perf.data to have each one checked.',
    ];
    return [
      this.hasCallGraphs
        ? unproven.filter(Boolean).join(' ')
        : 'The text has no call graphs, so every sample is under [incomplete]. Record with `perf record --call-graph dwarf`, and print without -G.',
      this.hasTwoChains === true &&
        'Each sample has two chains, from frame pointers and then from DWARF. The second is shown.',
      this.lost > 0 && `perf lost ${counted(this.lost, 'record')}, so some samples are missing.`,
    ].filter((text) => text !== false);
  }

  finish(): SparseProfile {
    this.addWaiting();
    const { profile, earliest, latest } = this;
    if (profile.locations.length === 0) {
      throw new UserError(
        `${this.name} is perf script text in which no sample has an address.`,
        'Open the perf.data itself, or print it with `perf script -F +ip,+sym,+dso`.',
      );
    }
    this.addTypes();
    if (latest > earliest)
      profile.addFacts({ durationNanos: Math.round(1e9 * (latest - earliest)) });
    profile.warnings.push(...this.doubts());
    return profile;
  }
}
