/** V8's builtins are generated code that is linked into the binary, without tables. */
import { DWARF } from '../../arch/x86-64/written-registers.ts';
import type { Binary } from '../../binary/binary.ts';
import { attempt } from '../../support/errors.ts';
import type { ModuleTables } from '../../tables/module-tables.ts';
import type { Site } from '../../unwind/sites.ts';
import { holdsV8 } from './heap/layout.ts';

/** What an x86-64 builtin's bytes say about its frame at one instruction. */
export interface Builtin {
  /**
   * `entry`: the return address is on top. `pushed`: the saved rbp is above it. `none`: no prologue
   * comes earlier. `borrowed`: it runs in a frame that it did not make. `unsure`: a prologue comes
   * earlier, but the path to here may have avoided or undone it.
   */
  frame: 'entry' | 'pushed' | 'none' | 'borrowed' | 'unsure';
  /** How far that prologue lowers rsp below rbp. */
  frameBytes: number;
  /** The number that it pushes first, to mark the frame's type; null if it pushes a context. */
  frameType: number | null;
  /** The register that holds the return address while arguments are dropped. */
  returnRegister: number | null;
  /** It makes the frame of the function that called it. */
  makesCallersFrame: boolean;
  /** It starts here, and resumes a frame that the deoptimizer has made. */
  isContinuation: boolean;
  /** It is an interpreted function's frame, carries out one of its bytecodes, or runs in a Sparkplug frame. */
  role: 'interprets' | 'handles' | 'borrows' | null;
}

/** V8's frames hold a context, or else a number no larger than this for their type. */
export const LARGEST_TYPE = 255;
/** They take megabytes, which no other code without tables does. */
const SMALLEST_BLOB = 512 << 10;
const BLOB_PROBES = 16;
const LONGEST_BUILTIN = 32 << 10;
const PROLOGUE = '\x55\x48\x89\xe5';
const PUSH_TYPE = '\x6a';
/** The pushes of a frame's type or of its context, function and count, and then the room for slots. */
const FRAME_SETUP = /^((?:\x6a.|\x41?[\x50-\x57])*)(?:\x48\x83\xec(.)|\x48\x81\xec(.{4}))?/s;
const PUSH = /\x6a.|\x41?[\x50-\x57]/gs;
/** An optional `lea …, %rsp`, and then `push REGISTER; ret`. */
const RETURNS_BY_REGISTER =
  /^(?:[\x48-\x4b]\x8d(?:\x24.|\x64..|[\x60-\x67].))?(\x41?)([\x50-\x57])\xc3/s;
const CONTINUES_FRAME = /EnterAt|ContinueTo/;
const BORROWS_FRAME = /LeaveFrame|OnStackReplacement|EnterAt|ContinueTo/;
const INTERPRETS = /Interpreter(?:EntryTrampoline|EnterAt)/;
/** Where a handler returns to the interpreter, that loads the bytecode and the offset from its frame. */
const RESUMES_INTERPRETER = '\x4c\x8b\x65\xe0\x44\x8b\x4d\xdc';

const hosts = new WeakMap<Binary, boolean>();
const builtins = new WeakMap<Site, Builtin | null>();

export function isNode(path: string): boolean {
  return /\/(?:node(?:js)?[-\d.]*|libnode\.so[\d.]*)$/.test(path);
}

/** A program may be Node under another name. */
function isV8({ path, binary }: Site['module']): boolean {
  if (!binary || isNode(path)) return isNode(path);
  if (!hosts.has(binary)) hosts.set(binary, attempt(() => holdsV8(binary.elf)) === true);
  return hosts.get(binary) === true;
}

export function isBuiltinName(name: string): boolean {
  return /^(Builtins_|v8_Default_embedded_blob_code_$)/.test(name);
}

function isInLongGap(tables: ModuleTables, address: number): boolean {
  const distances = Array.from(
    { length: BLOB_PROBES },
    (_, n) => ((n + 1) * SMALLEST_BLOB) / BLOB_PROBES,
  );
  return [1, -1].some((way) => distances.every((far) => !tables.entryAt(address + way * far)));
}

function frameBytesAfter(prologue: string): number {
  const found = FRAME_SETUP.exec(prologue.slice(PROLOGUE.length));
  const room = Buffer.from((found?.at(2) ?? found?.at(3) ?? '').padEnd(4, '\0'), 'latin1');
  return 8 * (found?.[1].match(PUSH)?.length ?? 0) + room.readUInt32LE();
}

function roleOf(name: string, code: string): Builtin['role'] {
  if (INTERPRETS.test(name) || (name === '' && code.startsWith(RESUMES_INTERPRETER)))
    return 'interprets';
  if (name === 'Builtins_BaselineLeaveFrame') return 'borrows';
  return name === '' || name.endsWith('Handler') ? 'handles' : null;
}

function readBuiltin({ module, symbol, address, row, damage }: Site): Builtin | null {
  const tables = module.binary?.tables;
  if (tables === undefined || row !== null || damage !== null) return null;
  const isBuiltin = symbol
    ? isBuiltinName(symbol.name)
    : isInLongGap(tables, address) && isV8(module);
  if (!isBuiltin) return null;

  const start = Math.max(symbol?.start ?? 0, address - LONGEST_BUILTIN);
  const text = Buffer.from(tables.code(start, address - start + 32)).toString('latin1');
  const here = address - start;
  const prologue = text.lastIndexOf(PROLOGUE, here);
  const name = symbol?.name ?? '';
  let frame: Builtin['frame'] = prologue < 0 ? 'none' : 'unsure';
  if (BORROWS_FRAME.test(name)) frame = 'borrowed';
  if (prologue === here || /[\xc2\xc3]/.test(text[here])) frame = 'entry';
  else if (prologue >= 0 && prologue === here - 1) frame = 'pushed';
  const push = RETURNS_BY_REGISTER.exec(text.slice(here));
  const number = (push?.[2].charCodeAt(0) ?? 0) & 7;
  return {
    frame,
    frameBytes: prologue < 0 ? NaN : frameBytesAfter(text.slice(prologue)),
    frameType: text.startsWith(PUSH_TYPE, prologue + PROLOGUE.length)
      ? text.charCodeAt(prologue + PROLOGUE.length + 1)
      : null,
    returnRegister: push && DWARF[(push[1] ? 8 : 0) + number],
    isContinuation: address === symbol?.start && CONTINUES_FRAME.test(name),
    makesCallersFrame: name === 'Builtins_BaselineOutOfLinePrologue',
    role: roleOf(name, text.slice(here)),
  };
}

/** Null for any other code. On arm64, only that and its role mean anything. */
export function builtinAt(site: Site): Builtin | null {
  let builtin = builtins.get(site);
  if (builtin === undefined) builtins.set(site, (builtin = readBuiltin(site)));
  return builtin;
}

export function isGenerated(site: Site): boolean {
  return site.module.kind === 'anonymous' || (site.row === null && builtinAt(site) !== null);
}
