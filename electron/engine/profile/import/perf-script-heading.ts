/**
 * The line that begins a sample in `perf script` text. Any of its fields may be left out:
 *
 *     COMM PID/TID [CPU] MISC TOD TIME: PERIOD EVENT: …what the event traced… IP SYM (DSO)
 *
 * The time and the event end in colons. Bare numbers are told apart by the width that perf pads them
 * to. The fields are listed in https://man7.org/linux/man-pages/man1/perf-script.1.html
 */

export interface Heading {
  thread?: string;
  pid?: string;
  tid?: string;
  cpu?: string;
  seconds?: number;
  period?: number;
  event?: string;
  /** Without a call graph: the sampled address, and what follows it. */
  frame?: string;
  /** It tells of a mapping, a switch or the like, and is no sample. */
  sideBand?: string;
}

/** No field but what was traced, and the frame, lies further in. */
const FIELDS_END = 320;
const LONGEST_COMM = 15;
const ID_WIDTH = 5;
const PERIOD_WIDTH = 10;
const ADDRESS_WIDTH = 16;

/** simpleperf's imitation once left the zeros out of the fraction. */
const TIME = /(?<=^|[ \t])(\d+\.\d{1,9}):(?=[ \t]|$)/;
const PERIOD_AND_EVENT = /^[ \t]*(?:(\d+)[ \t]+)?([^ \t]+):(?=[ \t]|$)/;
const EVENT = /(?<=^|[ \t])([^ \t]+):(?=[ \t]|$)/g;
const SIDE_BAND = /(?<=^| )PERF_RECORD_[A-Z]/;
const PADDED_NUMBER = /(?<![ \t])([ \t]*)(?<![^ \t])([0-9a-f]{1,16})(?= |$)/g;
const UNPADDED_FRAME = /^(?=.*\)$)[ \t]+[0-9a-f]{1,16} [^ ].* \(/;
/** Registers, branches and instructions. */
const AFTER_FRAME = / (?:ABI:\d|ilen: \d|insn: |0x[0-9a-f]+\/0x)/;
/** The usual case, which spares the search: one padded address, and no field after its binary. */
const ONLY_A_FRAME = /^ {2}(?=[ 0-9a-f]{16} ) *[0-9a-f]+ (?!.*(?: {2}| [0-9a-f]{16} )).*\)$/;
const IDS = /(?:^|[ \t])(-?\d+)\/(-?\d+)$/;
const TIME_OF_DAY = /(?:^| )\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+$/;
const MISC = /(?<=[\d\]] +)(?:[KUHGgME]{1,2}|Sp?)$/;
const CPU = /(?:^|[ \t])\[(-?\d{2,})\]$/;

/** Where the last address starts that is padded as perf pads one, and has a name if any has. */
function addressStart(text: string): number | undefined {
  let [named, bare]: (number | undefined)[] = [];
  for (const { 0: whole, 2: digits, index } of text.matchAll(PADDED_NUMBER)) {
    if (whole.length <= ADDRESS_WIDTH) continue;
    const end = index + whole.length;
    if (/^ [^ ]/.test(text.slice(end, end + 2))) named = end - digits.length;
    else if (end === text.length) bare = end - digits.length;
  }
  return named ?? bare;
}

/** The field `addr` may come before the sampled address. */
function firstAddress(text: string): number | undefined {
  for (const { 0: whole, index } of text.matchAll(PADDED_NUMBER))
    if (whole.length > ADDRESS_WIDTH) return index;
  return undefined;
}

function withoutPadding(text: string): string {
  let end = text.length;
  while (end > 0 && text.charCodeAt(end - 1) <= 0x20) end--;
  return text.slice(0, end);
}

/** The number that ends a text, if it is padded to so many columns, and the text before it. */
function lastNumber(text: string, width: number): [before: string, digits: string] | undefined {
  const start = Math.max(text.lastIndexOf(' '), text.lastIndexOf('\t')) + 1;
  const [before, digits] = [withoutPadding(text.slice(0, start)), text.slice(start)];
  const columns = text.length - before.length - (before === '' ? 0 : 1);
  const isPadded = columns >= width || (width === ID_WIDTH && text[start - 1] === '\t');
  return isPadded && /^-?\d+$/.test(digits) ? [before, digits] : undefined;
}

/** Reads the fields before the time, from the right, as a thread's name may hold anything. */
export function threadFields(text: string): Heading {
  let rest = withoutPadding(text);
  const take = (field: RegExp): RegExpExecArray | null => {
    const found = field.exec(rest);
    if (found) rest = withoutPadding(rest.slice(0, found.index));
    return found;
  };
  take(TIME_OF_DAY);
  take(MISC);
  const cpu = take(CPU)?.[1];
  const ids = take(IDS);
  const lone = ids ? undefined : lastNumber(rest, ID_WIDTH);
  const thread = (lone?.[0] ?? rest).replace(/^[ \t]+/, '') || undefined;
  return { thread, pid: ids?.[1], tid: ids?.[2] ?? lone?.[1], cpu: cpu && String(Number(cpu)) };
}

function eventIn(text: string): RegExpExecArray | undefined {
  const [first, second]: (RegExpExecArray | undefined)[] = [...text.matchAll(EVENT)];
  // A thread may be called `tmux: server`. A tracepoint's own fields end in colons too.
  const isInName =
    first !== undefined &&
    !first[1].includes(':') &&
    first.index - text.search(/[^ ]/) < LONGEST_COMM &&
    /^ [^ ]/.test(text.slice(first.index + first[0].length));
  return isInName ? second : first;
}

function frameIn(rest: string): string | undefined {
  if (ONLY_A_FRAME.test(rest)) return rest;
  const start = addressStart(rest) ?? (UNPADDED_FRAME.test(rest) ? 0 : undefined);
  return start === undefined ? undefined : rest.slice(start).split(AFTER_FRAME, 1)[0];
}

/** The heading less its thread's fields, whose text is mostly the same from one sample to the next. */
export interface SplitHeading extends Heading {
  threadText: string;
}

function splitAtTime(line: string, time: RegExpExecArray): SplitHeading {
  const [threadText, seconds] = [line.slice(0, time.index), Number(time[1])];
  const rest = line.slice(time.index + time[0].length);
  if (rest.startsWith(' PERF_RECORD_')) return { threadText, seconds, sideBand: rest };
  const named = PERIOD_AND_EVENT.exec(rest.slice(0, FIELDS_END));
  const isAddress = (found: RegExpExecArray): boolean =>
    found[0].search(/\d[ \t]/) >= ADDRESS_WIDTH && found[0].startsWith('   ');
  if (named && !(named[1] && isAddress(named))) {
    const period = named[1] ? Number(named[1]) : undefined;
    const after = rest.slice(named[0].length);
    return {
      threadText,
      seconds,
      period,
      event: named[2],
      frame: after ? frameIn(after) : undefined,
    };
  }
  const lone = /^ {1,10}\d{1,15}(?= |$)/.exec(rest)?.[0];
  const isPeriod = lone !== undefined && lone.length <= ADDRESS_WIDTH;
  const frame = frameIn(isPeriod ? rest.slice(lone.length) : rest);
  return { threadText, seconds, period: isPeriod ? Number(lone) : undefined, frame };
}

function splitWithoutTime(line: string): SplitHeading {
  const sideBand = line.slice(0, FIELDS_END).search(SIDE_BAND);
  if (sideBand >= 0) return { threadText: '', sideBand: line.slice(sideBand) };
  // The padding after PID/TID would pass for that of the next field.
  const text = line.replace(/(?<=\d\/)(-?\d+)( +)/, (_, tid: string, gap: string) => {
    const padding = Math.max(0, ID_WIDTH - tid.length);
    return tid + gap.slice(Math.min(padding, gap.length - 1));
  });
  const start = addressStart(text);
  const fields = text.slice(0, Math.min((start && firstAddress(text)) ?? FIELDS_END, FIELDS_END));
  const event = eventIn(fields);
  const before = withoutPadding(fields.slice(0, event?.index));
  const period = lastNumber(before, PERIOD_WIDTH);
  return {
    threadText: period?.[0] ?? before,
    period: period && Number(period[1]),
    event: event?.[1],
    frame: start === undefined ? undefined : text.slice(start).split(AFTER_FRAME, 1)[0],
  };
}

export function hasTime(line: string): boolean {
  return TIME.test(line.slice(0, FIELDS_END));
}

export function splitHeading(line: string): SplitHeading {
  const time = TIME.exec(line.slice(0, FIELDS_END));
  return time ? splitAtTime(line, time) : splitWithoutTime(line);
}
