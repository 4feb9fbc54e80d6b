/** A Method's name, source file and lines. */
import { hex } from '../../bytes/addresses.ts';
import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { Structures } from '../../process/runtime/structures.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import { PackedStream } from './packed-stream.ts';

const HAS_LINES = 1;
const LONG_STEP = 0xff;
/** A class file has room for no more. */
const MOST_LINES = 0xffff;

export interface JavaMethod {
  /** Such as `java.util.HashMap$Node.getKey`. */
  name: string;
  /** Below a source root, as `java/util/HashMap.java`. */
  file: string | null;
  /** Where its bytecodes lie. */
  codeStart: number;
  codeEnd: number;
  lines: [bytecode: number, line: number][];
}

/** Class files write each half of a surrogate pair as a character of its own. */
function decodeName(bytes: Buffer): string {
  const units: string[] = [];
  for (let at = 0; at < bytes.length;) {
    const lead = bytes[at++];
    let unit = lead < 0x80 ? lead : lead & (lead < 0xe0 ? 0x1f : 0x0f);
    for (let more = lead < 0x80 ? 0 : lead < 0xe0 ? 1 : 2; more > 0; more--)
      unit = (unit << 6) | (bytes[at++] & 0x3f);
    units.push(String.fromCharCode(unit));
  }
  return units.join('');
}

function readSymbol(structures: Structures, symbol: number, what: string): string {
  const length = structures.field(symbol, 'Symbol._length', 2);
  const bytes = structures.bytes(symbol + structures.layout.get('Symbol._body'), length, what);
  // That coding has no zero bytes, and most memory that is no name has some.
  if (length === 0 || bytes.includes(0)) throw new RuntimeFault('torn', `${what} is no name.`);
  return decodeName(bytes);
}

function readLines(structures: Structures, start: number, end: number): JavaMethod['lines'] {
  const stream = new PackedStream(structures, start, end, 'The table of lines');
  const lines: JavaMethod['lines'] = [];
  let [bytecode, line] = [0, 0];
  for (let step; lines.length < MOST_LINES && (step = stream.byte()) !== 0;) {
    bytecode += step === LONG_STEP ? stream.signed() : step >> 3;
    line += step === LONG_STEP ? stream.signed() : step & 7;
    lines.push([bytecode, line]);
  }
  return lines;
}

export function readMethod(structures: Structures, address: number): JavaMethod {
  const { layout } = structures;
  const body = structures.field(address, 'Method._constMethod');
  const pool = structures.field(body, 'ConstMethod._constants');
  const constant = (index: number, what: string): string => {
    const entry = pool + layout.get('sizeof ConstantPool') + 8 * index;
    return readSymbol(structures, structures.at(entry, `The pool's entry ${index}`), what);
  };
  const holder = structures.field(pool, 'ConstantPool._pool_holder');
  const owner = readSymbol(structures, structures.field(holder, 'Klass._name'), "The class's name");
  const own = constant(structures.field(body, 'ConstMethod._name_index', 2), "The method's name");
  const fileIndex = structures.field(pool, 'ConstantPool._source_file_name_index', 2);
  const folder = owner.slice(0, owner.lastIndexOf('/') + 1);
  // A method that the JVM makes up has a pool of its own, with its class's index.
  const hasFile = fileIndex > 0 && fileIndex < structures.field(pool, 'ConstantPool._length', 4);
  const file = hasFile ? folder + constant(fileIndex, "The file's name") : null;

  const codeStart = body + layout.get('sizeof ConstMethod');
  const codeEnd = codeStart + structures.field(body, 'ConstMethod._code_size', 2);
  const end = body + 8 * structures.field(body, 'ConstMethod._constMethod_size', 4);
  if (end < codeEnd) throw new RuntimeFault('torn', `There is no method at ${hex(address)}.`);
  const flags = layout.has('ConstMethod._flags') ? '_flags' : '_flags._flags';
  const hasLines = structures.field(body, `ConstMethod.${flags}`, 1) & HAS_LINES;
  const lines = hasLines ? readLines(structures, codeEnd, end) : [];
  // A lambda's class ends in an address, which no two runs share.
  const className = owner.replace(/\+0x[0-9a-f]+$/, '').replaceAll('/', '.');
  return { name: `${className}.${own}`, file, codeStart, codeEnd, lines };
}

/** Without a bytecode, it has no line. The table is in no order. */
export function frameOf({ name, file, lines }: JavaMethod, bytecode: number | null): SourceFrame {
  let best: [number, number] | undefined;
  for (const row of bytecode === null ? [] : lines)
    if (row[0] <= Math.max(bytecode ?? 0, 0) && row[0] >= (best?.[0] ?? 0)) best = row;
  return { function: name, file, line: best && best[1] > 0 ? best[1] : null };
}
