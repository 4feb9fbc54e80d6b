import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Layout } from '../../../electron/engine/process/runtime/layout.ts';
import { Structures } from '../../../electron/engine/process/runtime/structures.ts';
import { findEdge } from '../../../electron/engine/runtimes/hotspot/frame-edge.ts';
import {
  dispatchAfterReturn,
  dispatchAhead,
} from '../../../electron/engine/runtimes/hotspot/interpreter-code.ts';
import { methodFrameBytes } from '../../../electron/engine/runtimes/hotspot/method-frame.ts';
import { PackedStream } from '../../../electron/engine/runtimes/hotspot/packed-stream.ts';
import { json, recordPid } from '../../support/cli.ts';
import { wordsOf } from '../../support/cures.ts';
import { walkAll } from '../../support/imports.ts';
import { askAt } from '../../support/invented-code.ts';
import { X86 } from '../../support/invented-thread.ts';
import { needTools, scratchFolder, tool } from '../../support/machine.ts';
import { start, subjectPath } from '../../support/subjects.ts';

const DISPATCH = '41ff24da';
const OPENING = '89842400c0feff 55';

test.for([
  ['a bytecode', dispatchAhead, `| 58 ${DISPATCH}`, 0x1001],
  ["a method's entry, before its frame", dispatchAhead, `| 55 4889e5 ${DISPATCH}`, null],
  ['a call of its own', dispatchAhead, `| 7401 c3 ${DISPATCH}`, null],
  ['where a call returns', dispatchAfterReturn, `| 488b65f0 ${DISPATCH}`, 0x1004],
  ['where none does', dispatchAfterReturn, `| 58 ${DISPATCH}`, null],
  ['an endless loop', methodFrameBytes, `${OPENING} 4883ec20 | ebfe`, 48],
  ['a stub after a method', methodFrameBytes, `${OPENING} 5d c3 | ebfe`, null],
])('%s', ([, question, hex, answer]) => expect(askAt(question, hex)).toBe(answer));

/** The rest of a frame of 32 bytes, whole from the twelfth byte of its code. */
const edgeAt = (code, address) => {
  const shape = { codeStart: 0x1000, codeEnd: 0x1100, frameBytes: 32, frameComplete: 0x100c };
  return Object.values(findEdge(X86, code.read, shape, address)).join(' ');
};
const [ROOM, SAVE, FREE] = ['4881ec18000000', '48896c2410', '4883c410'];

test.for([
  ['entry', `| ${ROOM} ${SAVE} c3`, 'prologue 8 false'],
  ['room made, rbp not saved', `${ROOM} | ${SAVE} c3`, 'prologue 32 false'],
  ['body', `${ROOM} ${SAVE} | ${FREE} 5d c3`, 'body 32 true'],
  ['room freed', `${ROOM} ${SAVE} ${FREE} | 5d c3`, 'epilogue 16 true'],
  ['a jump to the poll of a return', `${ROOM} ${SAVE} ${FREE} 5d | e900100000`, 'epilogue 8 false'],
  ["a stub's arguments", `${ROOM} ${SAVE} 53 | 53 e800100000 5b 5b ebfe`, 'pushed 40 true'],
  ['a call that never returns', `${ROOM} ${SAVE} | e800100000 e900100000`, 'body 32 true'],
])("a compiled method's frame: %s", ([, hex, edge]) => expect(askAt(edgeAt, hex)).toBe(edge));

test.for([
  [17, 'bf', 191],
  [17, 'c001', 256],
  [21, '01', 0],
  [21, 'c001', 191],
  [21, 'ffff02', 254 + 254 * 64 + 4096],
])('release %i packs %s', ([release, hex, value]) => {
  const bytes = Uint8Array.from(Buffer.from(hex, 'hex'));
  const layout = new Layout({ values: { release } });
  const structures = new Structures(layout, { read: () => new DataView(bytes.buffer) });
  const stream = new PackedStream(structures, 8, 8 + bytes.length, 'It');
  expect(stream.unsigned()).toBe(value);
  expect(() => stream.byte()).toThrow('runs past its end');
});

function startTiers(...flags) {
  const classes = scratchFolder();
  tool('javac', ['-d', classes, subjectPath('Tiers.java')]);
  const commands = ['quiet', 'dontinline,Tiers::*', 'exclude,Tiers::interpreted'];
  const tiers = [...commands.map((each) => `-XX:CompileCommand=${each}`), '-Xbatch'];
  return start('java', [...tiers, ...flags, '-cp', classes, 'Tiers']);
}

test("a perf map's names stay, on the true chain of compiled and interpreted methods", async (context) => {
  needTools(context, 'javac', 'java', 'jcmd');
  await using subject = await startTiers();
  const capture = await recordPid(subject.pid, ['--no-kernel']);
  onTestFinished(() => rmSync(`/tmp/perf-${subject.pid}.map`, { force: true }));
  tool('jcmd', [String(subject.pid), 'Compiler.perfmap']);

  const { count, samples } = walkAll(capture);
  const ENTERED = ';JavaCalls::call_helper[^;]*;Stub[^;]*;(Interpreter|[^;]*Tiers.main[^;]*)';
  const CALLEES = '[^;]*Tiers.compiled[^;]*;[^;]*Tiers.leaf[^;]*$';
  expect(count('Tiers.leaf')).toBeGreaterThan(20);
  expect(count(`^clone.*${ENTERED};Interpreter;${CALLEES}`)).toBe(count('Tiers.leaf'));
  const inInterpreter = samples.filter(({ line }) => /^clone.*;Interpreter$/.test(line));
  const shown = new RegExp(`${ENTERED}(;Interpreter)?$`);
  expect(inInterpreter.filter(({ line }) => !shown.test(line))).toEqual([]);
});

test('the flag that compare offers the JVM gives compiled methods their frame records', async (context) => {
  needTools(context, 'javac', 'java');
  const culpritsWith = async (...flags) => {
    await using subject = await startTiers(...flags);
    const { culprits } = await json('compare', await recordPid(subject.pid, ['--no-kernel']));
    return culprits.filter(({ module }) => module === '[anon]');
  };
  const total = (culprits) => culprits.reduce((sum, { samples }) => sum + samples, 0);
  const before = await culpritsWith();
  const after = await culpritsWith(...wordsOf(before[0].remedy, /-XX:\S+/));
  expect(total(after)).toBeLessThan(total(before) / 4);
});
