import { expect, test } from 'vitest';
import { Sites } from '../../../electron/engine/unwind/sites.ts';
import { recordCommand, SYSTEM_NODE } from '../../support/cli.ts';
import { briefly, open, perfRecord } from '../../support/imports.ts';
import { cpython } from '../../support/machine.ts';
import { tracedWalkCheck } from '../../support/plain-steps.ts';
import { compile, subjectPath, WITH_FP } from '../../support/subjects.ts';

const python = () => [cpython(), subjectPath('busy.py'), '0.15'];
const briefRecording = (program) => recordCommand([program], ['-d', 0.15, '--terminate']);

/** Moves the frame pointer, cuts the copy short, or puts one of its words in the place of another. */
function disturb(sample, { fp }, random) {
  const { stack, stackOffset, stackLength, registers } = sample;
  const place = () => stackOffset + 8 * random(Math.min(stackLength, 1024) / 8);
  const kind = stackLength === 0 ? 0 : random(3);
  if (kind === 0) registers[2 * fp] += 8 * (random(64) - 32);
  else if (kind === 1) sample.stackLength = place() - stackOffset;
  else for (let n = 0; n < 8; n++) stack.setBigUint64(place(), stack.getBigUint64(place()));
}

test.for([
  ['CPython', () => recordCommand(python())],
  ['signal handlers', () => briefRecording(compile('signal.c'))],
  ['frame pointers', () => briefRecording(compile('qsort.c', WITH_FP))],
  ['Node', () => recordCommand([SYSTEM_NODE, subjectPath('tiers.js'), '100'])],
  [
    'few registers',
    (context) =>
      perfRecord(context, '-F 999 --call-graph dwarf --user-regs=sp,ip', briefly(...python())),
  ],
])(
  'a walk is the same with and without a trace, on sound and disturbed stacks: %s',
  async ([, record], context) => {
    using capture = open(await record(context));
    let seed = 1;
    const random = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;
    const check = tracedWalkCheck(capture, new Sites(), 'auto');
    let deepest = 0;
    for (const isDisturbed of [false, true]) {
      const samples = capture.samples();
      for (let index = 0; index < Math.min(300, capture.sampleCount); index++) {
        const sample = samples.at(index);
        if (isDisturbed) disturb(sample, capture.arch, random);
        deepest = Math.max(deepest, check(sample).depth);
      }
    }
    expect(deepest).toBeGreaterThan(4);
  },
);
