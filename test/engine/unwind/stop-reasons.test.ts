/** Every way for a walk to end, each on a few invented words. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { RegisterAbi } from '../../../electron/engine/process/samples/sample.ts';
import { explainSample } from '../../../electron/engine/replay/explain.ts';
import { Replay } from '../../../electron/engine/replay/replay.ts';
import { RUNTIMES } from '../../../electron/engine/runtimes/runtimes.ts';
import { MOST_FRAMES } from '../../../electron/engine/unwind/frame-list.ts';
import { STOP_CODES, STOP_REASONS } from '../../../electron/engine/unwind/stop-reasons.ts';
import { Trace } from '../../../electron/engine/unwind/trace.ts';
import { UNWINDER } from '../../../electron/engine/unwind/unwinders.ts';
import { Walk } from '../../../electron/engine/unwind/walk.ts';
import { open } from '../../support/imports.ts';
import { inventedCapture } from '../../support/invented-capture.ts';
import { functionAt, returnTo, startOf } from '../../support/invented-program.ts';
import { GENERATED, inventedThread, STACK, X86 } from '../../support/invented-thread.ts';
import { ROOT } from '../../support/machine.ts';

const pc = startOf('plain');
const CALLER = returnTo('plain');
const NOWHERE = 0x1234;
const KERNEL = 0xffffffff81000000n;
/** A word for argc, one for argv[0], and the null that ends argv. */
const ARGUMENTS = [1, STACK + 0x100, 0];

const namesOf = (addresses) =>
  Array.from(addresses, (address) => functionAt(address) ?? '?').join(' ');

/** The reason, the frames found, and the thread. Those that a walk gives by itself. */
const OF_A_WALK = [
  ['root', 'plain plain outermost', { pc, words: [CALLER, returnTo('outermost')] }],
  ['entry-point', 'plain entry', { pc, words: [returnTo('entry'), ...ARGUMENTS] }],
  ['inferred-root', 'plain entry', { pc, words: [returnTo('entry'), 0, 0] }],
  ['scheduler-root', 'plain runtime.mcall', { pc, words: [returnTo('runtime.mcall')] }],
  ['morestack-root', 'plain runtime.morestack', { pc, words: [returnTo('runtime.morestack')] }],
  ['stack-switch', 'plain runtime.gogo', { pc, words: [returnTo('runtime.gogo'), CALLER] }],
  ['stack-switch', 'plain runtime.mcall', { pc, words: [returnTo('runtime.mcall')], by: 'dwarf' }],
  ['no-rule', 'plain bare', { pc, words: [returnTo('bare'), CALLER], by: 'dwarf' }],
  ['no-rule', 'bare', { pc: startOf('bare'), words: [pc] }],
  // call *%rax; jmp *%rbx
  ['generated-code', 'plain ?', { pc, words: [GENERATED + 2, CALLER], generated: 'ffd0 ffe3' }],
  ['code-not-kept', 'plain ?', { pc, words: [GENERATED + 2, CALLER] }],
  ['bad-rule', 'plain damaged', { pc, words: [returnTo('damaged'), CALLER] }],
  ['stack-copy-too-small', 'plain huge', { pc, words: [returnTo('huge'), 0] }],
  ['stack-page-missing', 'plain huge', { pc, words: [returnTo('huge')], requestedBytes: 4096 }],
  ['other-stack', 'signal plain', { pc: startOf('signal'), fp: 0x500000, words: [pc] }],
  ['read-outside-stack', 'belowStack', { pc: startOf('belowStack'), words: [CALLER] }],
  [
    'register-unknown',
    'writesRax byRax',
    { pc: startOf('writesRax'), words: [returnTo('byRax'), CALLER] },
  ],
  ['bad-return-address', 'plain plain', { pc, words: [CALLER, NOWHERE] }],
  ['null-return-address', 'plain plain', { pc, words: [CALLER, 0] }],
  ['no-progress', 'standingStill', { pc: startOf('standingStill'), words: [CALLER] }],
  [
    'too-deep',
    Array(MOST_FRAMES).fill('circle').join(' '),
    { pc: startOf('circle'), words: [startOf('circle')] },
  ],
  ['unmapped-code', '?', { pc: NOWHERE, words: [CALLER] }],
  ['fp-null', 'plain huge', { pc, fp: STACK, words: [0, returnTo('huge')], by: 'fp' }],
  ['fp-invalid', 'plain huge', { pc, fp: STACK, words: [STACK, returnTo('huge')], by: 'fp' }],
  ['kernel-chain-ended', 'plain huge', { pc, chain: [pc, returnTo('huge')], by: 'kernel-fp' }],
  [
    'kernel-depth-limit',
    'plain huge',
    { pc, chain: [pc, returnTo('huge')], isChainFull: true, by: 'kernel-fp' },
  ],
];

const EXEC = { type: 'name', time: 0, pid: 1, tid: 1, name: 'new', exec: true };
const EXIT = {
  type: 'kernel-symbol',
  start: '0xffffffff81000000',
  end: '0xffffffff81000100',
  name: 'do_exit',
};
const ebpf = (ebpfStop) => ({
  event: { stack: 'readings' },
  pc,
  readings: [[STACK, CALLER]],
  ebpfStop,
});

/** Those that take knowing what was sampled, and how. */
const OF_A_SAMPLE = [
  ['binary-missing', 'plain', { pc, file: { path: '/no/such/program' } }],
  ['binary-changed', 'plain', { pc, file: { buildId: 'abcd' } }],
  ['exec-in-progress', '', { pc: NOWHERE, inKernel: true, events: [EXEC] }],
  ['no-user-state', '', { abi: RegisterAbi.none }],
  ['no-user-state', 'plain', { pc, inKernel: true, kernelChain: [KERNEL], events: [EXIT] }],
  ['unsupported-abi', 'plain', { pc, words: [CALLER], abi: RegisterAbi.bits32 }],
  ['no-stack-copy', 'plain', { event: { stack: 'none' }, userChain: [pc, CALLER], by: 'dwarf' }],
  ['no-kernel-chain', 'plain', { event: { hasChain: false }, pc, by: 'kernel-fp' }],
  ['no-call-graph', 'plain', { event: { stack: 'none', hasChain: false }, userChain: [pc] }],
  ['not-sampled', '', { event: { stack: 'none', hasChain: false, state: 'blocked' } }],
  [
    'not-in-core',
    'plain',
    { event: { stack: 'memory' }, pc, events: [{ type: 'memory', start: '0x7000', size: 4096 }] },
  ],
  ['precise-event-skid', 'plain', { event: { name: 'cycles:Pu' }, pc, words: [NOWHERE] }],
  ['bad-return-address', 'plain', { event: { name: 'sched:sched_wakeup' }, pc, words: [NOWHERE] }],
  ['bad-return-address', 'plain plain', { event: { name: 'cycles:P' }, pc, words: [CALLER, 1] }],
  ['stack-page-missing', 'plain plain', { ...ebpf('unknown-code'), ebpfDepth: 2 }],
  ['table-not-loaded', 'plain plain', ebpf('table-not-loaded')],
  ['table-over-budget', 'plain plain', ebpf('table-over-budget')],
  ['rule-not-expressible', 'plain plain', ebpf('rule-not-expressible')],
  ['ebpf-depth-limit', 'plain plain', ebpf('ebpf-depth-limit')],
  ['ebpf-walk-differs', 'plain plain', ebpf('root')],
];

describe.for(['with', 'without'])('%s a trace, a walk ends in', (mode) => {
  test.for(OF_A_WALK)('%s', ([code, frames, { by = 'auto', ...thread }]) => {
    const walk = new Walk(X86, RUNTIMES);
    const trace = mode === 'with' ? new Trace(walk.machine) : undefined;
    walk.run(inventedThread(thread), UNWINDER[by], trace);
    expect([walk.stop, namesOf(walk.addresses.subarray(0, walk.depth))]).toEqual([code, frames]);
  });
});

test.for(OF_A_SAMPLE)('a sample ends in %s', ([code, frames, { by = 'auto', ...sample }]) => {
  using capture = open(inventedCapture(sample));
  const explanation = explainSample(new Replay(capture), capture.sampleAt(0), by);
  expect(namesOf(explanation.frames.map(({ address }) => Number(address)))).toBe(frames);
  expect(explanation.stop).toMatchObject({
    code,
    complete: false,
    remedy: expect.stringMatching(/\.$/),
  });
});

test('every stop reason has a case here', () => {
  // These take real code, and roots.test.ts and the tests of the runtimes have them.
  const ofRealCode = [
    ['thread-root'],
    ['fiber-root'],
    ['inferred-fiber-root'],
    ['greenlet-root'],
    ['frozen-frames'],
  ];
  const tested = new Set([...OF_A_WALK, ...OF_A_SAMPLE, ...ofRealCode].map(([code]) => code));
  expect(STOP_CODES.filter((code) => !tested.has(code))).toEqual([]);
});

test('the manual lists every stop reason as the catalogue words it', () => {
  const manual = readFileSync(join(ROOT, 'docs/stop-reasons.md'), 'utf8').replace(/ +/g, ' ');
  for (const [code, { sentence, remedy }] of Object.entries(STOP_REASONS)) {
    expect(manual).toContain(`| \`${code}\` | ${sentence} | ${remedy ?? ''}`);
  }
});
