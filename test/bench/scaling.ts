/** Ten times the samples, functions or threads must take at most eleven times as long. */
import { rmSync, writeFileSync } from 'node:fs';
import { recordCommand } from '../support/cli.ts';
import { open } from '../support/imports.ts';
import { scratchPath } from '../support/machine.ts';
import { folded } from '../support/stacks.ts';
import { compile } from '../support/subjects.ts';
import { repeatedCapture, repeatedPerfData } from './many-samples.ts';
import { lacking, measure, target, UNSPOOL_COMMAND } from './measure.ts';

const MILLION = 1_000_000;

/** A program that calls each of so many functions once, and is sampled about twice in each. */
function recordFunctions(count) {
  const names = Array.from({ length: count }, (_, index) => `function${index}`);
  const define = (name, body) =>
    `${name}: .cfi_startproc\n${body}\nret\n.cfi_endproc\n.type ${name},@function\n.size ${name},.-${name}`;
  const spin = 'mov $200000,%ecx\n1: dec %ecx\njnz 1b';
  const calls = names.map((name) => `call ${name}`).join('\n');
  const source = scratchPath('functions.s');
  const parts = [
    '.globl main',
    define('main', `${calls}\nxor %eax,%eax`),
    ...names.map((name) => define(name, spin)),
    '.section .note.GNU-stack,"",@progbits\n',
  ];
  writeFileSync(source, parts.join('\n'));
  return recordCommand([compile(source)], ['--no-kernel', '-F', 9999, '--stack-size', 1024]);
}

/** `isRight` picks the folded stacks that are as they should be. Returns the larger input's figures. */
async function compare(title, inputs, isRight, atLeast) {
  console.log(` ${title}`);
  const reports = inputs.map((input) => [
    ...UNSPOOL_COMMAND,
    'report',
    input,
    '--format',
    'folded',
  ]);
  const results = measure(reports, { runs: 3 });
  for (const [index, input] of inputs.entries()) {
    using capture = open(input);
    const { count, stacks } = await folded(input);
    const samples = capture.sampleCount;
    console.log(`  ${samples} samples, ${stacks.length} stacks: ${results[index].text}`);
    target('  whole stacks', (100 * count(isRight)) / samples, { atLeast, unit: '%' });
    rmSync(input);
  }
  target('times as long', results[1].seconds / results[0].seconds, { atMost: 11 });
  return results[1];
}

async function compareSamples(title, inputs) {
  const { megabytes } = await compare(title, inputs, '^_start;', 99);
  target('memory for a million samples', megabytes, { atMost: 500, unit: ' MB' });
}

export default async function scaling() {
  const captures = [await repeatedCapture(MILLION / 10), await repeatedCapture(MILLION)];
  await compareSamples('samples, in a capture', captures);
  if (!lacking('perf')) {
    await compareSamples('samples, in a perf.data', repeatedPerfData([MILLION / 10, MILLION]));
  }
  const functions = [await recordFunctions(10_000), await recordFunctions(100_000)];
  await compare('10,000 and 100,000 functions', functions, '^_start;.*;main;function\\d+$', 95);
  const threads = [await repeatedCapture(100_000, 400), await repeatedCapture(100_000, 4000)];
  await compare('400 and 4,000 threads, taking turns', threads, '^_start;', 99);
}
