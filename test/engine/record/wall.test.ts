import { expect, test } from 'vitest';
import { json, recordCommand, recordPid, succeed } from '../../support/cli.ts';
import { needSampler, withoutCapabilities } from '../../support/recording.ts';
import { explainAll, names } from '../../support/stacks.ts';
import { start } from '../../support/subjects.ts';
import { areAllBlocked, errorsOfWall, threaded } from '../../support/waits.ts';

/** The benchmark holds them to 3 points. Here the runs are short, and other tests compete for the CPUs. */
const LOOSE_POINTS = 15;

test.for([
  ['perf', 'as this user', {}],
  ['perf', 'without rights', withoutCapabilities()],
  ['ptrace', 'without rights', withoutCapabilities()],
  ['ebpf', 'as this user', {}],
])(
  "with %s, %s, a thread's time adds up to its life, at the right stacks",
  async ([backend, , options], context) => {
    if (backend === 'ebpf') await needSampler(context, backend);
    const { worst, accounted, capture } = await errorsOfWall(backend, 1.2, 3000, options);
    expect(accounted).toBeCloseTo(1, 1);
    expect(worst).toBeLessThan(LOOSE_POINTS);
    const blocked = await json(
      'report',
      capture,
      '--label',
      'state=blocked',
      '--label',
      'thread=waits',
    );
    expect(blocked.sampleType).toEqual({ name: 'wall', unit: 'nanoseconds' });
    const shareOf = (name) =>
      (blocked.functions.find((each) => each.function === name)?.total ?? 0) / blocked.total;
    expect(shareOf('in_sleep')).toBeGreaterThan(0.25);
    expect(shareOf('in_work')).toBeLessThan(0.01);
  },
);

test.for(['perf', 'ptrace'])(
  'with %s, threads that never wake are shown, marked idle, and left asleep',
  async (backend) => {
    await using subject = await start(threaded('deadlock.c', '-fno-omit-frame-pointer'), [
      'plain',
      2,
    ]);
    await expect.poll(() => areAllBlocked(subject.pid)).toBe(true);
    const capture = await recordPid(subject.pid, ['--wall', '--backend', backend, '-d', 0.5]);
    const { total, functions, complete, samples } = await json(
      'report',
      capture,
      '--label',
      'activity=idle',
    );
    expect(complete).toBe(samples);
    const timeIn = (name) => functions.find((each) => each.function === name).total;
    expect(timeIn('take_two') / total).toBeCloseTo(4 / 7, 1);
    expect(timeIn('idle_in_epoll') / 1e9).toBeGreaterThan(0.45);
    expect(subject.child.exitCode).toBe(null);
    const { stdout } = await succeed(['explain', capture, '--sample', 0]);
    expect(stdout).toMatch(/It stands for [\d.]+ ms blocked/);
    const inEpoll = explainAll(capture).find((each) => names(each).includes('idle_in_epoll'));
    expect(inEpoll.frames[1].decision).toMatch(/^A guess: the sample lacks rbp/);
    expect(names(inEpoll)).toHaveLength(4);
  },
);

test('a stack from before an exec is not read against the new program', async () => {
  const capture = await recordCommand(
    ['sh', '-c', 'sleep 0.2; exec sleep 0.2'],
    ['--wall', '--backend', 'ptrace'],
  );
  const { functions, total } = await json('report', capture, '--label', 'state=blocked');
  expect(total / 1e9).toBeGreaterThan(0.55);
  expect(functions.find((each) => each.function === '[incomplete]')?.total ?? 0).toBeLessThan(
    0.02 * total,
  );
});
