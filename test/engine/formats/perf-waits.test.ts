import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Field } from '../../../electron/engine/formats/perf-data/attributes.ts';
import { json, succeed } from '../../support/cli.ts';
import { perfDataWith, perfRecordOf, PerfType } from '../../support/containers.ts';
import { open, perfRecord } from '../../support/imports.ts';
import { isRoot, scratchPath, tool } from '../../support/machine.ts';
import { asOffCpu } from '../../support/off-cpu.ts';
import { openService } from '../../support/service.ts';
import { threaded } from '../../support/waits.ts';

const CLOCK = '-e cpu-clock/period=1000000/';
const SWITCHES = '-e context-switches/period=1/';
const DWARF = '--call-graph dwarf,4096';
const WAYS = ['in_sleep', 'in_poll', 'in_lock', 'in_pipe'];
const program = threaded('waits.c', '-fno-omit-frame-pointer');

/** Returns the recording, and the seconds that the program says it spent in each way. */
function record(context, flags, seconds = 0.8) {
  if (!isRoot) context.skip('needs root to sample context switches');
  const printed = scratchPath('spent.json');
  const command = ['sh', '-c', `exec ${program} ${seconds} 4000 >${printed}`];
  const path = perfRecord(context, flags, command);
  const spent = JSON.parse(readFileSync(printed, 'utf8'));
  return { path, spent, life: Object.values(spent).reduce((sum, each) => sum + each) };
}

async function wallOf(path, ...flags) {
  const report = await json(
    'report',
    path,
    '--sample-type',
    'wall',
    '--label',
    'thread=waits',
    ...flags,
  );
  const secondsIn = (pattern) =>
    (report.functions.find((each) => each.function.match(pattern))?.total ?? 0) / 1e9;
  return { seconds: report.total / 1e9, secondsIn };
}

function expectNear(found, truth, life) {
  expect(Math.abs(found - truth) / life, `${found} s against ${truth} s`).toBeLessThan(0.03);
}

/** The period of each sample of an event, as perf reads them. */
function periodsOf(path, event) {
  const lines = tool('perf', ['script', '-G', '-F', 'period,event', '-i', path]).split('\n');
  return lines.filter((line) => line.includes(event)).map((line) => parseInt(line));
}

async function statesOf(path) {
  const call = await openService(path);
  const { rows, span } = await call('listTracks', {
    node: null,
    bins: 20,
    offset: 0,
    limit: 9,
  });
  return { span, ...rows.find(({ thread }) => thread === 'waits').states };
}

const sum = (values) => values.reduce((total, each) => total + each, 0);

test('a clock beside context switches gives the whole of a thread’s time, by stack and state', async (context) => {
  const { path, spent, life } = record(context, `${CLOCK} ${SWITCHES} --switch-events ${DWARF}`);
  const wall = await wallOf(path);
  for (const way of [...WAYS, 'in_work']) expectNear(wall.secondsIn(way), spent[way], life);
  expectNear(wall.seconds, life, life);
  expect((await wallOf(path, '--label', 'state=blocked')).secondsIn('in_work')).toBe(0);
  expectNear((await wallOf(path, '--label', 'state=running')).secondsIn('in_sleep'), 0, life);

  const { running, runnable, blocked } = await statesOf(path);
  expectNear(sum([...running, ...runnable, ...blocked]) / 1e9, life, life);
  expectNear(sum(blocked) / 1e9, (await wallOf(path, '--label', 'state=blocked')).seconds, life);

  const bundle = scratchPath('waits.unspool');
  await succeed(['report', path, '--format', 'capture', '-o', bundle]);
  expect((await wallOf(bundle)).seconds).toBe(wall.seconds);
});

test.for([
  ['context-switches', `-c 1 ${DWARF}`, WAYS],
  ['sched:sched_switch', DWARF, WAYS],
  ['context-switches', '-c 1 -g -z', []],
])(
  '%s %s with --switch-events is waiting time, and still a count',
  async ([event, flags, ways], context) => {
    const { path, spent, life } = record(context, `-e ${event} ${flags} --switch-events`);
    const wall = await wallOf(path);
    for (const way of ways) expectNear(wall.secondsIn(way), spent[way], life);
    expectNear(wall.secondsIn('nanosleep'), spent.in_sleep, life);
    expectNear(wall.secondsIn('ppoll'), spent.in_poll, life);

    const { stdout, stderr } = await succeed(['report', path, '--json']);
    const count = periodsOf(path, event).length;
    expect(JSON.parse(stdout)).toMatchObject({ total: count, samples: count });
    expect((await json('report', path, '--sample-type', event)).total).toBe(count);
    expect(stderr).toMatch(/wall holds only waiting[^]*use --sample-type wall/);
  },
);

test.for(['context-switches -c 1', 'sched:sched_switch'])(
  '%s alone holds no lengths, and the flag that does is named',
  async (event, context) => {
    const { path } = record(context, `-e ${event} -g`, 0.2);
    const { stderr } = await succeed(['report', path]);
    expect(stderr).toMatch(/not for how long\. For waiting time, add --switch-events/);
    using capture = open(path);
    expect(capture.hasStates).toBe(false);
  },
);

test('--switch-events beside a clock gives the states, and changes no older figure', async (context) => {
  const { path, spent, life } = record(context, `${CLOCK} --switch-events ${DWARF}`);
  expectNear((await wallOf(path)).seconds, life, life);
  expectNear(
    (await wallOf(path, '--label', 'state=running')).seconds,
    (await wallOf(path)).secondsIn('main'),
    life,
  );
  const blocked = await wallOf(path, '--label', 'state=blocked');
  expect(blocked.seconds).toBeGreaterThan(0.9 * (spent.in_sleep + spent.in_poll));
  expect(blocked.seconds).toBeLessThan(life - spent.in_work + 0.03);
  expect(blocked.secondsIn('main')).toBe(0);

  const periods = periodsOf(path, 'cpu-clock');
  const { stdout, stderr } = await succeed(['report', path, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ total: periods.length, samples: periods.length });
  expect((await json('report', path, '--sample-type', 'cpu')).total).toBe(sum(periods));
  expect((await json('compare', path)).samples).toBe(periods.length);
  expect(stderr).toMatch(/have no stacks\. For those, add -e context-switches\/period=1\//);
});

test('--off-cpu is waiting time, in both of its layouts', async (context) => {
  const flags = `${CLOCK} ${SWITCHES} --switch-events -g --sample-identifier -o -`;
  const { path, spent, life } = record(context, flags);
  for (const made of [asOffCpu(path), asOffCpu(path, 10e6)]) {
    const wall = await wallOf(made);
    expectNear(wall.secondsIn('nanosleep'), spent.in_sleep, life);
    expectNear(wall.secondsIn('ppoll'), spent.in_poll, life);
    const { stdout, stderr } = await succeed(['report', made, '--json', '--label', 'thread=waits']);
    expect(JSON.parse(stdout).total / 1e9).toBe(wall.seconds);
    expect(stderr).not.toMatch(/truncated|samples of [^\n]*offcpu-time hold no stack copy/);
    const own = await json(
      'report',
      made,
      '--sample-type',
      'offcpu-time',
      '--label',
      'thread=waits',
    );
    expect(own.total / 1e9).toBe((await wallOf(path, '--label', 'state=blocked')).seconds);

    using capture = open(made);
    const pids = Array.from({ length: capture.sampleCount }, (_, at) => capture.sampleAt(at).pid);
    expect(new Set(pids).size).toBe(1);

    const { span, blocked } = await statesOf(made);
    expect(span[1] - span[0]).toBeGreaterThan(life);
    expect(span[1] - span[0]).toBeLessThan(life + 1);
    expectNear(sum(blocked) / 1e9, own.total / 1e9, life);
    expect(blocked.filter((time) => time > 0).length).toBeGreaterThan(15);
  }
});

/** Whole CPUs are not ours to record, so this is such a recording by construction. */
test('sched_switch on whole CPUs holds the lengths by itself', async () => {
  const [IDLE, FIRST, SECOND, SLEEPING, PREEMPTED] = [0, 70, 71, 1, 0x100];
  const switchOf = ([milliseconds, previous, state, next]) => {
    const body = Buffer.alloc(16 + 72);
    body.writeUInt32LE(previous, 0);
    body.writeUInt32LE(previous, 4);
    body.writeUInt32LE(milliseconds * 1e6, 8);
    body.writeUInt32LE(68, 16);
    for (const [at, value] of [
      [24, previous],
      [32, state],
      [56, next],
    ])
      body.writeUInt32LE(value, 20 + at);
    return perfRecordOf(PerfType.sample, body);
  };
  const switches = [
    [1, IDLE, 0, FIRST],
    [2, FIRST, PREEMPTED, SECOND],
    [5, SECOND, SLEEPING, FIRST],
    [6, FIRST, SLEEPING, IDLE],
    [26, IDLE, 0, FIRST],
    [30, FIRST, SLEEPING, IDLE],
  ];
  const attributes = Buffer.alloc(72);
  for (const [at, value] of [
    [0, 2],
    [4, 64],
    [16, 1],
    [24, Field.tid | Field.time | Field.raw],
    [64, 9],
  ])
    attributes.writeUInt32LE(value, at);
  const name = Buffer.from(
    '\x02\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0sched:sched_switch'.padEnd(40, '\0'),
  );
  const path = scratchPath('whole.data');
  writeFileSync(
    path,
    perfDataWith(attributes, perfRecordOf(PerfType.eventUpdate, name), ...switches.map(switchOf)),
  );
  const wallWhere = async (...labels) =>
    (
      await json(
        'report',
        path,
        '--sample-type',
        'wall',
        ...labels.flatMap((each) => ['--label', each]),
      )
    ).total;
  expect(await wallWhere(`tid=${FIRST}`, 'state=runnable')).toBe(3e6);
  expect(await wallWhere(`tid=${FIRST}`, 'state=blocked')).toBe(20e6);
  expect(await wallWhere(`tid=${SECOND}`)).toBe(25e6);
});
