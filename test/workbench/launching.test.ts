import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, test, vi } from 'vitest';
import { hasEnded, threadName } from '../../electron/engine/linux/proc.ts';
import { shellLine } from '../../electron/workbench/shell-line.ts';
import { succeed } from '../support/cli.ts';
import { scratchFolder, scratchPath, until } from '../support/machine.ts';
import { fileOf } from '../support/profiles.ts';
import { openService } from '../support/service.ts';
import { compile, start } from '../support/subjects.ts';

const SAMPLING = { frequency: 499, stackBytes: 8192, kernel: false };
const launch = (call, shellCommand, terminate = true) =>
  call('startRecording', { ...SAMPLING, target: { shellCommand, terminate } });
const captureOf = async (call) => (await call('status')).capture;
const ended = (call) =>
  until(async () => {
    const capture = await captureOf(call);
    return !capture.isRecording && capture;
  }, 'its end');
const written = (call, count) =>
  until(async () => {
    const { lines } = await call('readOutput');
    return lines.length >= count && lines;
  }, 'its output');

beforeEach(() => {
  const home = scratchFolder();
  for (const name of ['XDG_CACHE_HOME', 'XDG_CONFIG_HOME']) vi.stubEnv(name, home);
});

test.for([
  [
    'missing',
    () => '/no/such/program --flag',
    /cannot start\..*\/no\/such\/program: (not found|No such)/,
  ],
  ['not executable', () => fileOf('text'), /cannot start\..*Permission denied/],
  [
    'missing from a list',
    () => 'cd / && no-such-program',
    /cannot start\..*no-such-program.*not found/,
  ],
  ['not parsed', () => 'echo "open', /cannot start\..*(Unterminated|unexpected EOF)/],
  [
    'crashing',
    () => `sh -c 'echo oops; kill -SEGV $$'`,
    /ended by SIGSEGV before there was anything to profile\. oops/,
  ],
])('a command that is %s is an error, and leaves what was open', async ([, command, message]) => {
  const path = fileOf('a;b 1\n');
  const call = await openService(path);
  await expect(launch(call, command())).rejects.toThrow(message);
  expect(await call('status')).toMatchObject({ capture: { path }, again: null });
  expect((await call('listFiles')).unsaved).toEqual([]);
});

test.for([
  ['./a -x "b c" >out 2>&1', 'exec ./a -x "b c" >out 2>&1'],
  [`A=1 B='x;y' ./a $HOME/*.c`, `A=1 B='x;y' exec ./a $HOME/*.c`],
  ['make && ./a', 'make && ./a'],
  ['./a | ./b', './a | ./b'],
  ['./a &', './a &'],
  ['. ./script', '. ./script'],
  ['A=1', 'A=1'],
])('the shell gives way to the program of a simple command only: %s', async ([line, script]) => {
  expect((await shellLine(line)).command.at(-1)).toBe(script);
});

test("the pid, the output and the end are the program's own", async () => {
  const call = await openService();
  await launch(
    call,
    `SPICE=salt sh -c 'printf "\\033[1m%s\\n" $$; echo 1%\r$SPICE >&2; exec sleep 60'`,
  );
  const [pid, spice] = await written(call, 2);
  expect([(await captureOf(call)).pid, spice]).toEqual([Number(pid), 'salt']);
  process.kill(Number(pid), 'SIGABRT');
  expect(await ended(call)).toMatchObject({
    endReason: 'The command was ended by SIGABRT.',
    run: { hasFailed: true, isShell: false, lastLine: 'salt' },
  });
});

test('of a flood of output, the end is kept', async () => {
  const call = await openService();
  await launch(call, 'seq 3000000');
  await ended(call);
  const { lines, isCut } = await call('readOutput');
  expect([isCut, lines.at(-2), lines.at(-1)]).toEqual([true, '2999999', '3000000']);
  expect(lines.length).toBeLessThan(20_000);
});

/** A child, one that has detached itself, and one that ignores SIGTERM. Each prints its id. */
const TREE = `sleep 60 & echo $!; (setsid sleep 60 & echo $!); (trap '' TERM; exec sh -c 'echo $$; exec sleep 60') & wait`;

test('Stop ends all that was launched, and nothing else', async () => {
  await using bystander = await start('sh', ['-c', 'echo; exec sleep 60']);
  const call = await openService();
  await launch(call, TREE);
  const pids = [...(await written(call, 3)).map(Number), (await captureOf(call)).pid];
  expect(pids.filter(hasEnded)).toEqual([]);
  await call('stopRecording');
  expect(pids.filter(hasEnded)).toEqual(pids);
  expect(hasEnded(bystander.pid)).toBe(false);
  expect((await ended(call)).run).toMatchObject({ hasFailed: false, isShell: true });
});

test('so does `record --terminate`', async () => {
  const args = [
    'record',
    '-o',
    scratchPath('tree'),
    '-d',
    1,
    '--terminate',
    '--',
    'sh',
    '-c',
    TREE.replace("trap '' TERM; ", ''),
  ];
  const pids = (await succeed(args)).stdout.trim().split('\n').map(Number);
  expect(pids.filter(hasEnded)).toHaveLength(3);
});

test('what a finished command leaves behind is named', async () => {
  const call = await openService();
  await launch(call, 'sleep 60 & echo $!');
  const [{ warnings }, [pid]] = [await ended(call), await written(call, 1)];
  process.kill(Number(pid));
  expect(warnings.join()).toContain(`sampled only until it ended: ${pid}.`);
});

test('a command that is left running can still write', async () => {
  const [go, done] = [scratchPath('go'), fileOf('')];
  const call = await openService();
  await launch(
    call,
    `until [ -e ${go} ]; do sleep 0.02; done; seq 100000 && echo whole >${done}`,
    false,
  );
  await call('stopRecording');
  expect((await ended(call)).run.isLeftRunning).toBe(true);
  writeFileSync(go, '');
  await until(() => readFileSync(done, 'utf8') === 'whole\n', 'its last write');
});

test("the demo takes the sampler's settings, and Record again keeps them and the view", async () => {
  const call = await openService();
  await call('startDemo', { ...SAMPLING, frequency: 250 });
  await call('stopRecording');
  const first = await ended(call);
  const { viewKey } = await call('status');
  await call('recordAgain');
  await until(async () => (await captureOf(call)).samples > 0, 'a sample');
  await call('stopRecording');
  await ended(call);
  expect(await call('status')).toMatchObject({
    viewKey,
    again: 'the demo',
    isAgainAlike: true,
    baseline: { inputId: first.inputId },
  });
  const totalOf = async (sampleType) => (await call('profileSummary', { sampleType })).total;
  await until(
    () => totalOf('samples').then(async (count) => count === (await captureOf(call)).samples),
    'the unwinding',
  );
  expect((await totalOf('cpu')) / (await totalOf('samples'))).toBe(1e9 / 250);
  await call('openFile', { path: fileOf('a 1\n') });
  expect(await call('status')).toMatchObject({ baseline: null, isAgainAlike: false });
});

test('Record again finds a process that has restarted, even from another workbench', async () => {
  const program = compile('spin.c');
  {
    await using earlier = await start(program);
    const call = await openService();
    await call('startRecording', { ...SAMPLING, target: { pid: earlier.pid } });
    await call('stopRecording');
  }
  const call = await openService();
  await expect(call('recordAgain')).rejects.toThrow(
    /has ended, and no others run .*spin\. Start it again/,
  );
  await using later = await start(program);
  await call('recordAgain');
  expect([(await captureOf(call)).pid, threadName(later.pid)]).toEqual([later.pid, 'spin']);
});

test('a wall-clock recording is read again once when it ends, and then stays', async () => {
  const call = await openService();
  await call('startRecording', {
    ...SAMPLING,
    wall: true,
    target: { shellCommand: 'sleep 0.3', terminate: true },
  });
  await ended(call);
  const readings = new Set();
  for (let turn = 0; turn < 20; turn++) {
    await call('profileSummary');
    readings.add((await captureOf(call)).id);
    await sleep(100);
  }
  expect(readings.size).toBeLessThanOrEqual(2);
});
