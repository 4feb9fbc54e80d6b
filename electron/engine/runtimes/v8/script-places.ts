/** Turns a function and a position in its script into a name, a file and a line. */
import { fileURLToPath } from 'node:url';
import type { FieldRead } from '../../process/runtime/structures.ts';
import { lastAtOrBefore } from '../../support/columns.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import type { Place } from '../../unwind/language.ts';
import { readFunction, readScript, type FunctionIdentity } from './heap/functions.ts';
import { Key } from './heap/keys.ts';
import { readRun } from './heap/strings.ts';
import type { KeptHeap } from './kept-heap.ts';

/** A function, and the character of its script that it is at. Without that, its start is taken. */
export interface Activation {
  identity: FunctionIdentity;
  character: number | undefined;
}

interface Script {
  path: string;
  firstLine: number;
  /** Empty if its text was not kept. */
  lineStarts: number[];
  text: () => string | undefined;
}

interface KnownFunction {
  name: string;
  start: number;
  script: Script;
}

const LINE_END = /\r\n|[\n\r\u2028\u2029]/g;

function pathOf(name: string): string {
  try {
    return name.startsWith('file:///') ? fileURLToPath(name) : name;
  } catch {
    return name;
  }
}

function lineOf({ firstLine, lineStarts }: Script, character: number): number | null {
  const index = lastAtOrBefore(lineStarts.length, (at) => lineStarts[at], character);
  return index < 0 || firstLine + index < 1 ? null : firstLine + index;
}

export class ScriptPlaces {
  private readonly kept: KeptHeap;
  private readonly scripts = new Map<string, Script>();
  private readonly functions = new Map<string, KnownFunction>();
  private readonly places = new Map<Script, Map<string, Place>>();

  constructor(kept: KeptHeap) {
    this.kept = kept;
  }

  /** Innermost first. Those that follow each other in one script make one place. Undefined if any is not known. */
  of(activations: Activation[]): Place[] | undefined {
    const groups: { script: Script; frames: SourceFrame[] }[] = [];
    for (const { identity, character } of activations) {
      const known = this.functionOf(identity);
      if (known === undefined) return undefined;
      const { name, start, script } = known;
      if (groups.at(-1)?.script !== script) groups.push({ script, frames: [] });
      const line = lineOf(script, Math.max(start, character ?? 0));
      groups.at(-1)?.frames.push({ function: name, file: script.path, line });
    }
    return groups.map(({ script, frames }) => this.placeOf(script, frames));
  }

  /** Repeats the reads that gave a function's name and its script's. */
  explain(identity: FunctionIdentity, log: FieldRead[]): void {
    this.kept.read(Key.function(identity), (heap) => readFunction(heap, identity), log);
    this.kept.read(Key.script(identity), (heap) => readScript(heap, identity), log);
  }

  private placeOf(script: Script, frames: SourceFrame[]): Place {
    const known = this.places.get(script) ?? new Map<string, Place>();
    const key = JSON.stringify(frames);
    const place = known.get(key) ?? { script: script.path, frames, text: script.text };
    this.places.set(script, known.set(key, place));
    return place;
  }

  private functionOf(identity: FunctionIdentity): KnownFunction | undefined {
    const key = Key.function(identity);
    if (this.functions.has(key)) return this.functions.get(key);
    const facts = this.kept.read(key, (heap) => readFunction(heap, identity));
    const script = facts && this.scriptOf(identity);
    if (!facts || !script) return undefined;
    const { start } = facts;
    const line = lineOf(script, start);
    const nameless = start === 0 ? '(top level)' : `(anonymous${line === null ? '' : `:${line}`})`;
    const known = { name: facts.name || nameless, start, script };
    this.functions.set(key, known);
    return known;
  }

  private scriptOf(identity: FunctionIdentity): Script | undefined {
    const { kept, scripts } = this;
    const key = Key.script(identity);
    if (scripts.has(key)) return scripts.get(key);
    const facts = kept.read(key, (heap) => readScript(heap, identity));
    if (facts === undefined) return undefined;
    const { name, firstLine } = facts;
    const readText = (): string | undefined => {
      const pieces = facts.text.map((run, piece) =>
        kept.read(Key.text(identity, piece), (heap) => readRun(heap, run, "A script's text")),
      );
      return pieces.length === 0 || pieces.includes(undefined) ? undefined : pieces.join('');
    };
    const ends = readText()?.matchAll(LINE_END);
    const script = {
      path: pathOf(name) || `[eval ${identity.scriptId}]`,
      firstLine,
      lineStarts: ends ? [0, ...Array.from(ends, (end) => end.index + end[0].length)] : [],
      text: () => asListed(readText(), firstLine),
    };
    scripts.set(key, script);
    return script;
  }
}

const MOST_LINES_BEFORE = 1 << 20;

/** With each line at the number that V8 gives it. */
function asListed(text: string | undefined, firstLine: number): string | undefined {
  if (text === undefined || firstLine > MOST_LINES_BEFORE) return undefined;
  const lines = text.split(LINE_END).slice(Math.max(0, 1 - firstLine));
  return '\n'.repeat(Math.max(0, firstLine - 1)) + lines.join('\n');
}
