import { expect, test } from 'vitest';
import { json, recordCommand, unspool } from '../../support/cli.ts';
import { isRoot, scratchPath } from '../../support/machine.ts';
import { compile } from '../../support/subjects.ts';
import { withoutCapabilities } from '../../support/recording.ts';

async function totals(flags, type) {
  const capture = await recordCommand([compile('faults.c')], flags);
  const { functions, sampleType } = await json('report', capture, '--sample-type', type);
  expect(sampleType).toEqual({ name: type, unit: 'count' });
  return Object.fromEntries(functions.map((each) => [each.function, each.total]));
}

const refusal = (flags, options) =>
  unspool(['record', '-o', scratchPath('none'), ...flags, '--', 'true'], options);

test('page faults are counted where they happen', async () => {
  const found = await totals(['-e', 'faults', '-c', 10], 'page-faults');
  expect(found.many_pages / 6000).toBeCloseTo(1, 1);
  expect(found.few_pages / 2000).toBeCloseTo(1, 1);
});

test.runIf(isRoot)('so are context switches, for those who may see the kernel', async () => {
  const { naps } = await totals(['-e', 'context-switches'], 'context-switches');
  expect(naps).toBeGreaterThanOrEqual(35);
  expect(naps).toBeLessThan(80);
  const { status, stderr } = await refusal(
    ['-e', 'context-switches', '--no-kernel'],
    withoutCapabilities(),
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining('happen in the kernel')]);
});

test('a hardware counter is sampled, or refused as one that the processor lacks', async () => {
  const { status, stderr } = await refusal(['-e', 'cycles']);
  expect(stderr).toMatch(
    status === 0 ? /once in 3,000,017 cycles/ : /cannot sample on cycles.*page-faults/,
  );
});

test.for([
  [['-e', 'nonsense'], /Give one of cpu-clock, page-faults/],
  [['-c', 5], /A period is for an event/],
  [['-e', 'faults', '--wall'], /samples on time/],
  [['-e', 'faults', '-F', 99], /with -c/],
  [['-e', 'faults', '--backend', 'ptrace'], /Only the perf sampler/],
])('%j is a mistake in usage', async ([flags, message]) => {
  expect(await refusal(flags)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});
