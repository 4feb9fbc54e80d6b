/** V8's offsets and constants, from the symbols that Node exports for debuggers. */
import type { ElfFile } from '../../../elf/elf-file.ts';
import { exportedSymbols, exportsSymbol, sizedSymbol } from '../../../elf/exported-data.ts';
import { RuntimeFault } from '../../../process/runtime/faults.ts';
import type { Layout } from '../../../process/runtime/layout.ts';
import type { LayoutFacts } from '../../../process/samples/events.ts';
import { KNOWN_RELEASES, KNOWN_VERSIONS } from './versions.ts';

const PREFIX = 'v8dbg_';
const MOST_SIZES = 3 * 256;
const VERSION = '_ZN2v88internal7Version6';
const BYTECODE_SIZES = '_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE';

/** Our name, and then V8's. A field's symbol ends in its type, which changes often and is left off here. */
const SYMBOLS: [name: string, ...symbols: string[]][] = [
  ['HeapObject.map', 'class_HeapObject__map'],
  ['Map.instance_type', 'class_Map__instance_type'],
  ['Array.length', 'class_FixedArrayBase__length'],
  ['Array.data', 'class_FixedArray__data'],
  ['String.length', 'class_String__length'],
  ['SeqString.chars', 'class_SeqOneByteString__chars'],
  ['ConsString.first', 'class_ConsString__first'],
  ['ConsString.second', 'class_ConsString__second'],
  ['SlicedString.parent', 'class_SlicedString__parent'],
  ['SlicedString.offset', 'class_SlicedString__offset'],
  ['ThinString.actual', 'class_ThinString__actual'],
  ['ExternalString.resource', 'class_ExternalString__resource'],
  ['JSFunction.shared', 'class_JSFunction__shared'],
  ['SharedFunctionInfo.data', 'class_SharedFunctionInfo__function_data'],
  ['SharedFunctionInfo.name_or_scope_info', 'class_SharedFunctionInfo__name_or_scope_info'],
  [
    'SharedFunctionInfo.script',
    'class_SharedFunctionInfo__script',
    'class_SharedFunctionInfo__script_or_debug_info',
  ],
  ['SharedFunctionInfoWrapper.shared', 'class_SharedFunctionInfoWrapper__shared_info'],
  ['Script.name', 'class_Script__name'],
  ['Script.source', 'class_Script__source'],
  ['BytecodeArray.data', 'class_BytecodeArray__data'],
  ['InstructionStream.body', 'class_InstructionStream__instruction_start'],
  ['Code.data', 'class_Code__deoptimization_data'],
  ['Code.positions', 'class_Code__source_position_table'],
  ['Code.instruction_stream', 'class_Code__instruction_stream'],
  ['Code.instruction_start', 'class_Code__instruction_start'],
  ['Code.instruction_size', 'class_Code__instruction_size'],
  ['Code.flags', 'class_Code__flags'],
  ['DeoptimizationData.inlined_count', 'DeoptimizationDataInlinedFunctionCountIndex'],
  ['DeoptimizationData.literals', 'DeoptimizationDataLiteralArrayIndex'],
  ['DeoptimizationData.id', 'DeoptimizationDataOptimizationIdIndex'],
  ['DeoptimizationData.inlinings', 'DeoptimizationDataInliningPositionsIndex'],
  [
    'DeoptimizationData.shared',
    'DeoptimizationDataSharedFunctionInfoIndex',
    'DeoptimizationDataSharedFunctionInfoWrapperIndex',
    'DeoptimizationDataWrappedSharedFunctionInfoIndex',
  ],
  ['ScopeInfo.local_count', 'scopeinfo_idx_ncontextlocals'],
  ['ScopeInfo.locals', 'scopeinfo_idx_first_vars'],
  ['Frame.context', 'off_fp_context'],
  ['Frame.function', 'off_fp_function'],
  ['Frame.bytecode', 'off_fp_bytecode_array'],
  ['Frame.bytecode_offset', 'off_fp_bytecode_offset'],
  ['register.bytecode', 'InterpreterBytecodeArrayRegister'],
  ['register.bytecode_offset', 'InterpreterBytecodeOffsetRegister'],
  ['kind.mask', 'CodeKindFieldMask'],
  ['kind.baseline', 'CodeKindBaseline'],
  ['type.firstNonString', 'FirstNonstringType'],
  ['string.representation', 'StringRepresentationMask'],
  ['string.oneByte', 'OneByteStringTag'],
  ['string.sequential', 'SeqStringTag'],
  ['string.cons', 'ConsStringTag'],
  ['string.external', 'ExternalStringTag'],
  ['string.sliced', 'SlicedStringTag'],
  ['string.thin', 'ThinStringTag'],
  ...[
    'ByteArray BytecodeArray Code DebugInfo FixedArray InstructionStream InterpreterData',
    'ProtectedFixedArray ScopeInfo Script SharedFunctionInfo SharedFunctionInfoWrapper',
    'TrustedByteArray TrustedFixedArray WeakFixedArray',
  ]
    .flatMap((line) => line.split(' '))
    .map((type): [string, string] => [type, `type_${type}`]),
];
/** V8 gives these as the number of a word, counted from the end of a header of so many bytes. */
const INDEXED: [prefix: string, header: number][] = [
  ['DeoptimizationData.', 16],
  ['ScopeInfo.', 8],
];

export function holdsV8(elf: ElfFile): boolean {
  return exportsSymbol(elf, `${VERSION}major_E`) || exportsSymbol(elf, `${PREFIX}SmiTag`);
}

/** A zero may take no room in the file. */
function numberAt(elf: ElfFile, offset: number): number {
  const bytes = Buffer.from(elf.bytesAt(offset, 4));
  return bytes.length === 4 ? bytes.readInt32LE() : 0;
}

function exportedNumbers(elf: ElfFile): Map<string, number> {
  const numbers = new Map<string, number>();
  for (const [symbol, offset] of exportedSymbols(elf, [PREFIX, VERSION])) {
    const name = symbol.replace(PREFIX, '').replace(/^(class_\w+?__\w+?|type_\w+?)__.*/, '$1');
    numbers.set(name, numberAt(elf, offset));
  }
  return numbers;
}

/** A layout holds only numbers, so V8's table of the sizes of bytecodes goes into it a word at a time. */
function packedSizes(elf: ElfFile): Record<string, number> {
  const symbol = sizedSymbol(elf, BYTECODE_SIZES);
  if (symbol === undefined || symbol.size > MOST_SIZES) return {};
  const words = Array.from({ length: Math.ceil(symbol.size / 4) }, (_, at): [string, number] => [
    `sizes.${at}`,
    numberAt(elf, symbol.offset + 4 * at),
  ]);
  return { 'sizes.length': symbol.size, ...Object.fromEntries(words) };
}

/** From Node 24 on, a stripped binary has none. */
export function bytecodeSizes(layout: Layout): Uint8Array {
  const length = Math.max(0, Math.min(MOST_SIZES, layout.get('sizes.length')));
  const words = Int32Array.from({ length: Math.ceil(length / 4) }, (_, at) =>
    layout.get(`sizes.${at}`),
  );
  return new Uint8Array(words.buffer, 0, length);
}

function refuse(cause: string): never {
  throw new RuntimeFault('unknown-version', cause);
}

function describe(elf: ElfFile): LayoutFacts {
  const numbers = exportedNumbers(elf);
  const version = ['major_E', 'minor_E'].map((part) => numbers.get(VERSION + part)).join('.');
  if (!numbers.has('TaggedSize')) refuse(`This build of V8 exports no ${PREFIX} symbols.`);
  if (numbers.get('TaggedSize') !== 8 || numbers.get('SmiShiftSize') !== 31)
    refuse('This build of V8 compresses its pointers, and such a heap is not read.');
  const table = KNOWN_VERSIONS.get(version);
  if (table === undefined) {
    const which = version === '.' ? 'A V8 that hides its version' : `V8 ${version}`;
    refuse(`${which} is not among those that Unspool can read, which are of ${KNOWN_RELEASES}.`);
  }
  const values = { ...table };
  const otherSources = new Map(
    Object.keys(table).map((name) => [name, `Unspool's table for V8 ${version}`]),
  );
  for (const [name, ...symbols] of SYMBOLS) {
    const value = symbols.map((symbol) => numbers.get(symbol)).find((each) => each !== undefined);
    if (value === undefined) continue;
    const header = INDEXED.find(([prefix]) => name.startsWith(prefix))?.[1];
    values[name] = header === undefined ? value : header + 8 * value;
    otherSources.delete(name);
  }
  Object.assign(values, packedSizes(elf));
  return {
    version: `V8 ${version}`,
    source: `Node's ${PREFIX} symbols`,
    otherSources: Object.fromEntries(otherSources),
    values,
  };
}

const described = new WeakMap<ElfFile, LayoutFacts>();

/** All of it is in the file, so it is known before the process has run. */
export function readLayout(elf: ElfFile): LayoutFacts {
  const facts = described.get(elf) ?? describe(elf);
  described.set(elf, facts);
  return facts;
}
