/**
 * Reads what `perf script` prints: for each sample a heading, and under it the frames of its call
 * graph, innermost first. Without a call graph, the heading ends in the only frame.
 *
 * https://man7.org/linux/man-pages/man1/perf-script.1.html
 */
import { requireHeap } from '../../support/heap.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';
import type { Work } from '../../support/work.ts';
import type { ParsedProfile } from './parsed-profile.ts';
import { FrameParser, withSource, type ScriptFrame } from './perf-script-frames.ts';
import { hasTime, splitHeading, type SplitHeading } from './perf-script-heading.ts';
import { ScriptSamples } from './perf-script-samples.ts';
import { detached, StreamedLines, type Content } from './streamed-lines.ts';
import { mayBeCut, placeOf } from './text-lines.ts';

const LINES_PER_STEP = 8192;
/** Frames that are kept by their text. Generated code and garbage make new ones without end. */
const KEPT_FRAMES = 1 << 17;
const JUDGED_LINES = 20_000;

const HEADER_RULE = /^[ \t]*# ========$/;
const COMMENT = /^[ \t]*#([ \t]|$)/;
/** Source code, registers, branches, instructions, and the rest of a side-band record. */
const OTHER_FIELD =
  /^(\|\d|[ \t]*(ABI:\d|ilen: \d|insn: |0x[0-9a-f]+\/0x|(Old|New) bytes:|\[?\d+\/[a-z]+: \d))/;
const PADDED_FRAME = /^\t(?=[ 0-9a-f]{16}( |$)) *[0-9a-f]+( |$)/;
/** One whose tab has become spaces, or is gone. */
const SPACED_FRAME = /^(?=[ 0-9a-f]{20}|.*\)$)[ \t]*[0-9a-f]{1,16}([ \t]|$)/;
const NO_HEADING: SplitHeading = { threadText: '' };

/** Gives the lines that are not comments. A command in the header may run over several. */
function uncommented(lines: StreamedLines): () => string | undefined {
  let isInHeader = false;
  return () => {
    for (let line = lines.next(); line !== undefined; line = lines.next()) {
      if (!isInHeader && line.charCodeAt(0) === 9 && line.charCodeAt(1) !== 35) return line;
      if (HEADER_RULE.test(line)) isInHeader = !isInHeader;
      else if (isInHeader && !COMMENT.test(line) && hasTime(line)) isInHeader = false;
      if (!isInHeader && !COMMENT.test(line)) return line;
    }
    return undefined;
  };
}

/** Any line could be a thread's name, but only a sample has these. */
function isSure({ seconds, event, frame, sideBand }: SplitHeading): boolean {
  return (seconds ?? event ?? frame ?? sideBand) !== undefined;
}

const hasTimeOrEvent = ({ seconds, event }: SplitHeading): boolean =>
  (seconds ?? event) !== undefined;

/** Judges by the start of a text. */
export function isPerfScript(start: Content): boolean {
  const lines = new StreamedLines(start);
  const next = uncommented(lines);
  const first: string[] = [];
  for (let line; first.length < 2 && lines.number < JUDGED_LINES && (line = next()) !== undefined;)
    if (line !== '') first.push(line);
  if (first.some((line) => PADDED_FRAME.test(line))) return true;
  // A name in folded stacks may hold anything, such as an address.
  if (first.length === 0 || (first[0].includes(';') && /\s[\d.]+$/.test(first[0].slice(-32))))
    return false;
  const heading = splitHeading(first[0]);
  const { seconds, event, frame, sideBand } = heading;
  if (sideBand !== undefined) return true;
  if (SPACED_FRAME.test(first.at(1) ?? '') && hasTimeOrEvent(heading)) return true;
  if (seconds !== undefined) return (event ?? frame) !== undefined;
  // Folded stacks may have their counts in columns too.
  return (
    frame !== undefined &&
    (/ [^\d ]/.test(frame) || /^( {2}[^;]*| f{4}[0-9a-f]{12})$/.test(first[0]))
  );
}

class ScriptReader {
  /** Its first frames have lost their heading, and are left out. */
  startsMidSample = false;
  private readonly lines: StreamedLines;
  private readonly samples: ScriptSamples;
  private readonly parser = new FrameParser();
  private readonly known = new Map<string, ScriptFrame>();
  private heading: SplitHeading | undefined;
  private frames: ScriptFrame[] = [];
  private isAfterBlank = false;
  /** A frame has been seen with its tab, so a line without one is no frame. */
  private hasTabs = false;
  /** If the first heading is sure, a line that is not is none, unless a frame follows it. */
  private first: SplitHeading | undefined;
  private awaitsFrame = false;
  private hasSamples = false;

  constructor(lines: StreamedLines, samples: ScriptSamples) {
    this.lines = lines;
    this.samples = samples;
  }

  private frameOf(raw: string): ScriptFrame | undefined {
    let frame = this.known.get(raw);
    if (frame === undefined && (frame = this.parser.parse(raw))) {
      requireHeap(this.lines.name, 4 + (raw.length >> 6));
      if (this.known.size >= KEPT_FRAMES) this.known.clear();
      this.known.set(detached(raw), frame);
    }
    return frame;
  }

  private addFrame(raw: string): void {
    const frame = this.frameOf(raw) ?? this.lines.fail(raw, 'a frame: `ADDRESS NAME (BINARY)`');
    // With no field but the frames', a blank line is all that parts two samples.
    if (this.heading === NO_HEADING && this.isAfterBlank) this.endSample();
    this.heading ??= NO_HEADING;
    if (this.frames.push(frame) > LIMITS.stackDepth.most)
      requireWithin(LIMITS.stackDepth, this.frames.length, placeOf(this.lines));
  }

  private addSource(raw: string): boolean {
    const { frames } = this;
    if (frames.length === 0 || this.isAfterBlank) return false;
    const last = frames[frames.length - 1];
    const mayBeSource = (): boolean => /^ {2}[^ ]/.test(raw) && !isSure(splitHeading(raw));
    const placed = last.withSource?.get(raw) ?? (mayBeSource() && withSource(last, raw));
    if (placed) frames[frames.length - 1] = placed;
    return Boolean(placed);
  }

  private isSpacedFrame(raw: string, { seconds, event }: SplitHeading): boolean {
    const isOpen = this.heading !== undefined && this.heading.frame === undefined;
    if (this.hasTabs || !isOpen || seconds !== undefined) return false;
    return SPACED_FRAME.test(raw) && !(event !== undefined && this.isAfterBlank);
  }

  private addUntabbed(raw: string): void {
    if (this.addSource(raw)) return;
    const heading = splitHeading(raw);
    if (this.isSpacedFrame(raw, heading)) return this.addFrame(raw);
    if (OTHER_FIELD.test(raw) || (heading.event === 'metric' && !heading.frame)) return;
    if (heading.sideBand === undefined) this.first ??= { ...heading };
    if (this.first && isSure(this.first) && !isSure(heading)) {
      // Where only some events have call graphs, their headings may be the thread alone.
      this.awaitsFrame = !hasTimeOrEvent(this.first) && this.first.threadText !== '';
      if (!this.awaitsFrame)
        this.lines.fail(raw, 'a sample or a frame, as perf script prints them');
    }
    if (this.heading === NO_HEADING && !this.hasSamples && hasTimeOrEvent(heading)) {
      this.heading = undefined;
      this.startsMidSample = true;
    }
    this.endSample();
    if (heading.sideBand !== undefined) return this.samples.noteSideBand(heading.sideBand);
    this.heading = heading;
    const frame = heading.frame === undefined ? undefined : this.frameOf(heading.frame);
    if (frame) this.frames.push(frame);
  }

  private addTabbed(raw: string): void {
    const isFrame = this.known.has(raw) || PADDED_FRAME.test(raw);
    if (!isFrame && (hasTime(raw) || OTHER_FIELD.test(raw))) return this.addUntabbed(raw.slice(1));
    const { heading } = this;
    // A blank line is then the heading of an event that has call graphs, after one that has none.
    if (
      heading?.frame &&
      this.isAfterBlank &&
      !hasTimeOrEvent(heading) &&
      heading.threadText === ''
    )
      this.endSample();
    // What passed for the address was a traced value.
    if (this.heading?.frame !== undefined) {
      this.heading.frame = undefined;
      this.frames = [];
    }
    this.hasTabs = true;
    this.addFrame(raw);
  }

  add(raw: string): void {
    if (this.awaitsFrame && raw.charCodeAt(0) !== 9)
      this.lines.fail(raw, 'a frame, unless the line before it is no sample');
    this.awaitsFrame = false;
    if (raw.charCodeAt(0) === 9) this.addTabbed(raw);
    else if (raw !== '') this.addUntabbed(raw);
    this.isAfterBlank = raw === '';
  }

  endSample(): void {
    if (this.heading) this.samples.add(this.heading, this.frames);
    this.hasSamples ||= this.heading !== undefined;
    this.heading = undefined;
    this.frames = [];
  }
}

export function* importPerfScript(content: Content): Work<ParsedProfile> {
  const lines = new StreamedLines(content);
  const samples = new ScriptSamples(content.name);
  const reader = new ScriptReader(lines, samples);
  const next = uncommented(lines);
  for (let line = next(), count = 1; line !== undefined; line = next(), count++) {
    reader.add(line);
    if (count % LINES_PER_STEP === 0) yield lines.progress;
  }
  reader.endSample();
  const profile = samples.finish();
  if (reader.startsMidSample)
    profile.warnings.push(`${content.name} starts in the middle of a sample, which is left out.`);
  if (lines.endsMidLine) profile.warnings.push(mayBeCut(content.name));
  return profile;
}
