/** The share of user-space samples that reach a root, beside perf's with its defaults. */
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { json, recordCommand } from '../support/cli.ts';
import { cpython, scratchPath, tool } from '../support/machine.ts';
import { subjectPath } from '../support/subjects.ts';
import { lacking, target } from './measure.ts';

function perfShare(command) {
  const data = scratchPath('perf.data');
  tool('perf', [
    'record',
    '-N',
    '-e',
    'cpu-clock:u',
    '-F',
    '999',
    '--call-graph',
    'dwarf',
    '-o',
    data,
    '--',
    ...command,
  ]);
  const stacks = tool('perf', ['script', '-i', data, '--no-inline', '-F', 'tid,ip,sym'])
    .trim()
    .split('\n\n');
  // A stripped program's _start has no name, so reaching libc's start-up code is enough.
  const isRooted = (stack) =>
    /\b(_start|__libc_start_main\w*|_dl_start\w*|_*clone3?)\b/.test(stack);
  return (100 * stacks.filter(isRooted).length) / stacks.length;
}

export default async function completeness() {
  if (lacking('xz')) return;
  const input = scratchPath('input');
  writeFileSync(input, readFileSync(process.execPath).subarray(20 << 20, 30 << 20));
  const workloads = {
    python3: [cpython(), subjectPath('busy.py'), '5'],
    xz: ['xz', '-kf', input],
    'g++ -O1': ['g++', '-O1', '-c', subjectPath('compile-me.cc'), '-o', scratchPath('out.o')],
  };
  for (const [name, command] of Object.entries(workloads)) {
    const capture = await recordCommand(command);
    const { samples, userSamples, userComplete } = await json(
      'report',
      capture,
      '--unwinder',
      'dwarf',
    );
    target(`${name}, ${userSamples} samples`, (100 * userComplete) / userSamples, {
      atLeast: 99.5,
      unit: '%',
    });
    console.log(`    ${Math.round(statSync(capture).size / samples)} bytes a sample`);
    if (!lacking('perf')) console.log(`    perf: ${perfShare(command).toFixed(2)}%`);
  }
}
