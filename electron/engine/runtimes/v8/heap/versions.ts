/** What Node's `v8dbg_` symbols leave out. It was read from running processes of each version. */

type Values = Record<string, number>;

const NODE_20: Values = {
  'Script.line_offset': 24,
  'Script.id': 64,
  'Script.functions': 88,
  'Script.source_url': 112,
  'DebugInfo.script': 24,
  'SharedFunctionInfo.data': 8,
  'InterpreterData.bytecode': 8,
  'FeedbackVector.shared': 24,
  'ExternalString.data': 24,
  'ExternalResource.data': 8,
  'ScopeInfo.flags': 12,
  'BytecodeArray.constants': 16,
  'BytecodeArray.positions': 32,
  'InstructionStream.code': 8,
  'Code.data': 16,
  'Code.positions': 24,
  'Code.instruction_stream': 32,
  'Code.instruction_start': 40,
  'Code.flags': 48,
  'Code.instruction_size': 56,
  'kind.regexp': 3,
  'scope.module': 3,
};

const NODE_21: Values = {
  ...NODE_20,
  'Code.data': 8,
  'Code.positions': 16,
  'Code.instruction_stream': 24,
  'Code.instruction_start': 32,
  'Code.flags': 40,
  'Code.instruction_size': 44,
};

const NODE_22: Values = {
  ...NODE_21,
  'BytecodeArray.positions': 24,
  'BytecodeArray.constants': 40,
};

/** A scope's flags are no longer a small integer, and its place in the script comes before its variables. */
const NODE_23: Values = {
  ...NODE_22,
  'ScopeInfo.flags': 8,
  'ScopeInfo.start': 32,
  'scope.module': 5,
};

/** Each entry of a table of positions has two flags below its distance, and no sign. */
const NODE_25: Values = { ...NODE_23, 'positions.flagBits': 2 };

/** By V8's version. Node keeps to one for the whole of a major release. */
export const KNOWN_VERSIONS = new Map<string, Values>([
  ['11.3', NODE_20],
  ['11.8', NODE_21],
  ['12.4', NODE_22],
  ['12.9', NODE_23],
  ['13.6', NODE_23],
  ['14.1', NODE_25],
  ['14.6', { ...NODE_25, 'kind.regexp': 4 }],
]);
export const KNOWN_RELEASES = 'Node 20 to 26';
