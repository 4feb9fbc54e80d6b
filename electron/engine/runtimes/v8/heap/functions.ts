/** A function's name and script, from the SharedFunctionInfo that all of its closures have in common. */
import { WORD_RANGE } from '../../../bytes/addresses.ts';
import { isTagged, torn, type Heap } from './heap.ts';
import { isString, readName, runsOf, type Run } from './strings.ts';

/** The addresses alone could be another function's after a collection, but not with the script's id too. */
export interface FunctionIdentity {
  shared: number;
  scope: number;
  script: number;
  scriptId: number;
}

export interface FunctionFacts {
  /** Empty if it has none. */
  name: string;
  /** In characters from the start of its script. */
  start: number;
}

export interface ScriptFacts {
  name: string;
  firstLine: number;
  /** Where its text is, in pieces that are small enough to keep. */
  text: Run[];
}

const Flag = { type: 0xf, savedClass: 1 << 10, ownName: 3 << 12, inferredName: 1 << 14 };
/** A scope with this many variables has a table in place of their names. */
const MOST_LISTED_LOCALS = 75;
const LONGEST_SCRIPT = 64 << 20;
const PIECE_LENGTH = 1 << 20;

/** In Node 20, a debugger's or a coverage tool's notes stand between the two. */
export function scriptOf(heap: Heap, shared: number): number {
  const object = heap.object(shared, 'SharedFunctionInfo.script', 'Script', 'DebugInfo');
  return heap.is(object, 'Script') ? object : heap.object(object, 'DebugInfo.script', 'Script');
}

/** Only a function that has been compiled has a scope. */
export function identify(heap: Heap, shared: number): FunctionIdentity {
  heap.expect(shared, 'SharedFunctionInfo');
  const scope = heap.object(shared, 'SharedFunctionInfo.name_or_scope_info', 'ScopeInfo');
  const script = scriptOf(heap, shared);
  return { shared, scope, script, scriptId: heap.integer(script, 'Script.id') };
}

/** After a scope's variables come those optional words that its flags call for. */
export function readFunction(heap: Heap, { scope }: FunctionIdentity): FunctionFacts {
  const { structures, layout } = heap;
  const flags = structures.field(scope, 'ScopeInfo.flags', 4);
  if ((flags & Flag.type) === layout.get('scope.module')) return { name: '', start: 0 };
  const locals = heap.integer(scope, 'ScopeInfo.local_count');
  if (locals < 0) torn('A scope has a negative number of variables.');
  const skipped =
    (locals < MOST_LISTED_LOCALS ? 2 * locals : 1 + locals) + (flags & Flag.savedClass ? 1 : 0);
  const ownName = scope + layout.get('ScopeInfo.locals') + 8 * skipped;
  const inferredName = ownName + (flags & Flag.ownName ? 16 : 0);
  const nameAt = (flag: number, address: number, what: string): string => {
    const value = flags & flag ? structures.at(address, `The scope's word for ${what}`) : 0;
    return readName(heap, isTagged(value) ? value - 1 : undefined, `The characters of ${what}`);
  };
  const name =
    nameAt(Flag.ownName, ownName, "the function's name") ||
    nameAt(Flag.inferredName, inferredName, 'the name that V8 inferred');
  const start = layout.has('ScopeInfo.start')
    ? heap.integer(scope, 'ScopeInfo.start')
    : structures.at(inferredName + (flags & Flag.inferredName ? 8 : 0), "The function's start") /
      WORD_RANGE;
  return Number.isInteger(start) ? { name, start } : torn('A function has no place in its script.');
}

function inPieces({ address, length, width }: Run): Run[] {
  return Array.from({ length: Math.ceil(length / PIECE_LENGTH) }, (_, piece) => ({
    address: address + piece * PIECE_LENGTH * width,
    length: Math.min(PIECE_LENGTH, length - piece * PIECE_LENGTH),
    width,
  }));
}

export function readScript(heap: Heap, { script }: FunctionIdentity): ScriptFacts {
  const nameIn = (field: string): string =>
    readName(heap, heap.maybeObject(script, field), "The characters of the script's name");
  const source = heap.maybeObject(script, 'Script.source');
  return {
    name: nameIn('Script.name') || nameIn('Script.source_url'),
    firstLine: 1 + heap.integer(script, 'Script.line_offset'),
    text: isString(heap, source) ? runsOf(heap, source, LONGEST_SCRIPT).flatMap(inPieces) : [],
  };
}
