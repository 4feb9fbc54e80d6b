/** Picks from libjvm's description of itself what the readers here need. */
import { exportedSymbols } from '../../elf/exported-data.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import { Layout } from '../../process/runtime/layout.ts';
import { Structures } from '../../process/runtime/structures.ts';
import type { LayoutFacts } from '../../process/samples/events.ts';
import type { RuntimeBinary } from '../../unwind/language.ts';
import { readCString } from './c-string.ts';
import { findUnloadCounter, UNLOADED } from './unloading.ts';
import { TABLE_PREFIX, VmTables, type VmField } from './vm-tables.ts';

const OLDEST_RELEASE = 17;
const MOST_HEAPS = 8;
const MOST_FLAGS = 4096;
const CALL_STUB = 'StubRoutines._call_stub_return_address';

/** Of the alternatives on one line, a release has at least one. */
const FIELDS = `HeapBlock::Header._used
  CodeBlob._name
  CodeBlob._size
  CodeBlob._frame_size
  CodeBlob._frame_complete_offset
  CodeBlob._code_begin CodeBlob._code_offset
  CodeBlob._data_offset
  CompiledMethod._method nmethod._method
  CompiledMethod._scopes_data_begin nmethod._scopes_data_offset
  CompiledMethod._deopt_handler_begin nmethod._deopt_handler_offset nmethod._deopt_handler_entry_offset
  nmethod._dependencies_offset nmethod._immutable_data
  nmethod._metadata_offset CodeBlob._mutable_data
  nmethod._compile_id
  nmethod._orig_pc_offset
  nmethod._scopes_pcs_offset
  nmethod._stub_offset
  PcDesc._pc_offset
  PcDesc._scope_decode_offset
  Method._constMethod
  ConstMethod._constants
  ConstMethod._constMethod_size
  ConstMethod._flags ConstMethod._flags._flags
  ConstMethod._code_size
  ConstMethod._name_index
  ConstantPool._length
  ConstantPool._pool_holder
  ConstantPool._source_file_name_index
  Klass._name
  Symbol._length
  Symbol._body
  AbstractInterpreter._code
  StubQueue._stub_buffer
  StubQueue._queue_end
  InterpreterCodelet._size
  InterpreterCodelet._description`;
const OPTIONAL_FIELDS = `CodeBlob._relocation_size CompiledMethod._deopt_mh_handler_begin
  nmethod._deopt_mh_handler_offset nmethod._immutable_data_size`;
const TYPES = ['HeapBlock', 'PcDesc', 'ConstMethod', 'ConstantPool'];
const FLAGS = ['DebugNonSafepoints', 'PreserveFramePointer'];
const NO_LAYOUT = new Layout({ version: '', source: '', values: {} });

const lacks = (what: string): RuntimeFault =>
  new RuntimeFault('unknown-version', `This JVM does not describe ${what}, which its frames need.`);

function need<T>(table: Map<string, T>, name: string): T {
  const found = table.get(name);
  if (found === undefined) throw lacks(name);
  return found;
}

type PlaceOf = (name: string) => number;

/** The code cache's heaps are reserved once, and never move. */
function readHeaps(memory: Structures, placeOf: PlaceOf): Record<string, number> {
  const list = memory.at(placeOf('CodeCache._heaps'), 'CodeCache._heaps');
  const count = memory.at(list + placeOf('GrowableArrayBase._len'), 'The list of heaps', 4);
  if (count > MOST_HEAPS) throw new RuntimeFault('torn', 'The list of code heaps is damaged.');
  const items = memory.at(list + placeOf('GrowableArray<int>._data'), 'The list of heaps');
  const values: Record<string, number> = { heaps: count };
  for (let index = 0; index < count; index++) {
    const heap = memory.at(items + 8 * index, 'A code heap');
    const bound = (space: string, side: string): number =>
      memory.at(heap + placeOf(space) + placeOf(`VirtualSpace._${side}_boundary`), space);
    const shift = memory.at(heap + placeOf('CodeHeap._log2_segment_size'), 'A code heap', 4);
    values[`heap${index}.start`] = bound('CodeHeap._memory', 'low');
    values[`heap${index}.end`] = bound('CodeHeap._memory', 'high');
    values[`heap${index}.map`] = bound('CodeHeap._segmap', 'low');
    values[`heap${index}.segment`] = 2 ** shift;
  }
  return values;
}

function readFlags(memory: Structures, placeOf: PlaceOf, size: number): Record<string, number> {
  const first = memory.at(placeOf('JVMFlag.flags'), 'The flags');
  const count = Math.min(memory.at(placeOf('JVMFlag.numFlags'), 'The flags'), MOST_FLAGS);
  const values: Record<string, number> = {};
  for (let at = first, index = 0; index < count; index++, at += size) {
    const pointer = memory.at(at + placeOf('JVMFlag._name'), 'A flag');
    const name = pointer === 0 ? '' : readCString(memory, pointer, "A flag's name");
    if (FLAGS.includes(name))
      values[name] = memory.at(memory.at(at + placeOf('JVMFlag._addr'), name), name, 1);
  }
  return values;
}

function pickFields(fields: Map<string, VmField>): Record<string, number> {
  const wanted = FIELDS.split('\n').map((line) => line.trim().split(' '));
  const missing = wanted.find((names) => !names.some((name) => fields.has(name)));
  if (missing) throw lacks(missing.join(' or '));
  const values: Record<string, number> = {};
  for (const name of [...wanted.flat(), ...OPTIONAL_FIELDS.split(/\s+/)]) {
    const field = fields.get(name);
    if (field) values[name] = field.place;
    if (field && /^(u2|u?int16_t)$/.test(field.type)) values[`sizeof ${name}`] = 2;
  }
  return values;
}

function describe(memory: Structures, tables: VmTables): LayoutFacts {
  const [fields, sizes] = [tables.fields(), tables.sizes()];
  const placeOf: PlaceOf = (name) => need(fields, name).place;
  const valueOf = (name: string, size?: 4): number => memory.at(placeOf(name), name, size);
  const release = valueOf('Abstract_VM_Version._vm_major_version', 4);
  const version = readCString(memory, valueOf('Abstract_VM_Version._s_vm_release'), 'The version');
  if (release < OLDEST_RELEASE) {
    const message = `This is HotSpot ${version}, and frames are read from release ${OLDEST_RELEASE} on.`;
    throw new RuntimeFault('unknown-version', message);
  }
  const flags = orFault(() => readFlags(memory, placeOf, need(sizes, 'JVMFlag')));
  const unloaded = orFault(() => findUnloadCounter(memory, placeOf));
  const values = {
    ...(typeof unloaded === 'number' && { [UNLOADED]: unloaded }),
    ...pickFields(fields),
    ...Object.fromEntries(TYPES.map((name) => [`sizeof ${name}`, need(sizes, name)])),
    ...readHeaps(memory, placeOf),
    ...(flags instanceof RuntimeFault ? {} : flags),
    release,
    callStubReturn: valueOf(CALL_STUB),
  };
  return { version, source: "libjvm's own gHotSpotVMStructs", values };
}

/** The module offset of the variable that is set once the JVM can call Java. */
const startedMarks = new WeakMap<ElfFile, number>();

export function readJvmLayout(binary: RuntimeBinary): LayoutFacts | undefined {
  const { elf, arch, origin } = binary;
  if (arch.name !== 'x86-64')
    throw new RuntimeFault('unknown-version', "The JVM's frames are read only on x86-64.");
  const memory = new Structures(NO_LAYOUT, binary.memory);
  const openTables = (): VmTables =>
    new VmTables(memory, exportedSymbols(elf, [TABLE_PREFIX]), origin);
  const hasStarted = orFault(() => {
    let mark = startedMarks.get(elf);
    if (mark === undefined) {
      const fields = openTables().fields();
      if (fields.size === 0) return false;
      mark = need(fields, CALL_STUB).place - origin;
    }
    if (elf.loadAt(mark)) startedMarks.set(elf, mark);
    return memory.at(origin + mark, CALL_STUB) !== 0;
  });
  if (!(hasStarted instanceof RuntimeFault))
    return hasStarted ? describe(memory, openTables()) : undefined;
  // In a process that runs, the loader may not have filled in the tables yet.
  if (hasStarted.code === 'unknown-version' || binary.memory.when === 'core') throw hasStarted;
  return undefined;
}
