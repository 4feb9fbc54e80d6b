/**
 * The frames of `perf script` text: `IP SYM+OFFSET (DSO)`, of which only the address is sure to be there.
 * A second line may give its source. An inlined function has `(inlined)` in place of a binary.
 */
import { basename } from 'node:path';
import { requireHeap } from '../../support/heap.ts';
import { demangle } from '../../symbols/names/demangle.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import { decodeRaw, detached } from './streamed-lines.ts';

export interface ScriptFrame extends SourceFrame {
  function: string;
  address: string;
  /** `[kernel]` for all of the kernel, and empty where the text does not say. */
  path: string;
  isInlined: boolean;
  isUnnamed: boolean;
  /** perf found neither a name nor a mapping for it. */
  isUnmapped: boolean;
  /** By the line that follows it, itself with that source. */
  withSource?: Map<string, ScriptFrame>;
  /** The location that it is when it holds no inlined frame. */
  location?: number;
}

export const KERNEL = '[kernel]';
const UNKNOWN = '[unknown]';
const INLINED = ' (inlined)';

const ADDRESS = /^[ \t]*([0-9a-f]{1,16})(?:[ \t]+|$)/;
const OFFSET = /\+0x[0-9a-f]{1,16}$/;
const VERSION = /@@?[A-Z]{2,20}_[\w.]{1,40}$/;
const LIKE_A_PATH = /^(\.{0,2}\/|\[|bpf_|unknown$|[\w+-]+\.(so|ko)\b)/;
const KERNEL_PATH = /^\[(guest\.)?kernel\b|(^|\/)vmlinux[^/]*$|\.ko(\.[a-z]+)?$/;
/** The last is what perf prints where its unwinder gave up. */
const KERNEL_ADDRESS = /^ff(?!f{14})[0-9a-f]{14}$/;
const SOURCE = /^ *(?:(.*):(\d+|\?)(?: \(discriminator \d+\))?|.*\[[0-9a-f]+\])$/;

/** Where the bracket opens that ends a text. A path may hold brackets too, as `(deleted)`. */
function lastBracket(text: string): number {
  if (!text.endsWith(')')) return -1;
  for (let at = text.length - 1, depth = 0; at >= 0; at--) {
    if (text[at] === ')') depth++;
    else if (text[at] === '(' && --depth === 0) return at === 0 || text[at - 1] === ' ' ? at : -1;
  }
  return text.lastIndexOf(' (/') + 1 || -1;
}

export class FrameParser {
  /** Until one is seen, brackets after a name may be part of it, as in `operator() (int)`. */
  private hasPaths = false;

  private splitPath(text: string): [symbol: string, path: string] {
    const open = lastBracket(text);
    if (open < 0) return [text, ''];
    const [symbol, path] = [text.slice(0, open).trimEnd(), text.slice(open + 1, -1)];
    if (path === 'inlined') return [symbol, path];
    this.hasPaths ||= LIKE_A_PATH.test(path) || OFFSET.test(symbol) || symbol === UNKNOWN;
    return this.hasPaths ? [symbol, path.replace(OFFSET, '')] : [text, ''];
  }

  /** Undefined if the line is no frame. */
  parse(raw: string): ScriptFrame | undefined {
    const start = ADDRESS.exec(raw);
    if (start === null) return undefined;
    const address = detached(start[1]);
    const [symbol, given] = this.splitPath(decodeRaw(raw.slice(start[0].length)));
    const isInlined = given === 'inlined';
    const isKernel = KERNEL_ADDRESS.test(address) || KERNEL_PATH.test(given);
    const isNowhere = given === UNKNOWN || given === 'unknown';
    const path = isKernel ? KERNEL : isInlined || isNowhere ? '' : given;
    const name = symbol.replace(OFFSET, '').replace(VERSION, '');
    const isNamed = name !== '' && name !== UNKNOWN;
    const shown = isNamed ? demangle(name) : `${basename(path) || UNKNOWN}+0x${address}`;
    return {
      function: isKernel ? `${shown}_[k]` : shown,
      file: null,
      line: null,
      address,
      path,
      isInlined,
      isUnnamed: !isNamed,
      isUnmapped: !isNamed && !isKernel && (isNowhere || /^(0|f{16})$/.test(address)),
    };
  }
}

/** The frame with what its second line says. Undefined if the line is no source. */
export function withSource(frame: ScriptFrame, raw: string): ScriptFrame | undefined {
  const known = frame.withSource?.get(raw);
  if (known) return known;
  const isInlined = raw.endsWith(INLINED);
  const source = SOURCE.exec(decodeRaw(isInlined ? raw.slice(0, -INLINED.length) : raw));
  if (source === null) return undefined;
  const file = source[1] && source[1] !== '??' ? source[1] : null;
  const line = (file && Number(source[2].slice(0, 9))) || null;
  const placed = { ...frame, file, line, isInlined, withSource: undefined, location: undefined };
  requireHeap('The profile', 4 + (raw.length >> 6));
  (frame.withSource ??= new Map()).set(detached(raw), placed);
  return placed;
}
