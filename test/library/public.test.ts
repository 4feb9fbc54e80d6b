/** The built library, held to what the commands print. */
import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { json, jsonLines, succeed, SYSTEM_NODE } from '../support/cli.ts';
import { briefly } from '../support/imports.ts';
import { ROOT, scratchPath, tool, until } from '../support/machine.ts';
import { fileOf } from '../support/profiles.ts';
import { compile, extentOf, start } from '../support/subjects.ts';
import { areAllBlocked, threaded } from '../support/waits.ts';

const library = createRequire(join(ROOT, 'package.json'))('unspool');
const { open, openBinary, record, stacks: snapshot } = library;
const fixture = (format) => join(ROOT, `test/fixtures/format-${format}.unspool`);

async function closing(opening) {
  const opened = await opening;
  onTestFinished(() => opened.close());
  return opened;
}

test('it exports four functions', () => {
  expect(Object.keys(library).sort()).toEqual(['open', 'openBinary', 'record', 'stacks']);
});

describe('a profile', () => {
  test.for([1, 2, 3, 4])('of format %i answers as the commands do', async (format) => {
    const path = fixture(format);
    const profile = await closing(open(path));
    const answers = await Promise.all([
      profile.stacks({ unwinder: 'fp', groupBy: ['thread'] }),
      profile.functions({ inline: false }),
      profile.health(),
      profile.explain(1, { unwinder: 'dwarf' }),
      profile.compare(),
      profile.labels(),
      profile.modules(),
    ]);
    const [stacks, functions, health, explanation, comparison, labels, modules] = answers;
    const folded = ['--format', 'folded', '--unwinder', 'fp', '--group-by', 'thread'];
    expect(stacks).toEqual((await json('report', path, ...folded)).stacks);
    expect(functions).toEqual((await json('report', path, '--no-inline')).functions);
    expect(await json('health', path)).toEqual({ ...health, unwinder: 'auto', warnings: [] });
    expect(explanation).toEqual(await json('explain', path, '--sample', 1, '--unwinder', 'dwarf'));
    expect(await json('compare', path)).toEqual({ ...comparison, against: 'fp', warnings: [] });
    expect(labels).toEqual((await json('labels', path)).keys);
    expect(modules).toEqual((await json('modules', path)).modules);
    expect(profile.sampleCount).toBe(health.samples);
  });

  test('exports what the command does, and never over its input', async () => {
    const path = scratchPath('copy.unspool');
    copyFileSync(fixture(1), path);
    const profile = await closing(open(path));
    const [folded, bundle] = [scratchPath('out.folded'), scratchPath('out.unspool')];
    await profile.export('folded', folded);
    await profile.export('capture', bundle);
    const { stdout } = await succeed(['report', bundle, '--format', 'folded']);
    expect(readFileSync(folded, 'utf8')).toBe(stdout);
    await expect(profile.export('svg', path)).rejects.toThrow('is the input itself');
    expect(readFileSync(path)).toEqual(readFileSync(fixture(1)));
  });

  test('gives values that the caller may change', async () => {
    const profile = await closing(open(fixture(1)));
    const before = structuredClone(await profile.health());
    (await profile.health()).stops[0].samples = 0;
    expect(await profile.health()).toEqual(before);
  });

  test('warns of incomplete stacks, and of labels that match nothing', async () => {
    const profile = await closing(open(fixture(1)));
    expect(await profile.stacks({ labels: { thread: ['chain', 'other'] } })).not.toEqual([]);
    expect(profile.warnings()).toEqual([]);
    expect(await profile.stacks({ labels: { thread: 'nobody' } })).toEqual([]);
    await profile.stacks({ unwinder: 'fp' });
    expect(profile.warnings().join()).toMatch(/No sample .* has those labels.*incomplete \[fp-/);
  });

  test('of another tool has stacks, and refuses what they cannot answer', async () => {
    const profile = await closing(open(fileOf('main;work 3\n')));
    expect(await profile.stacks()).toEqual([{ frames: ['main', 'work'], samples: 3 }]);
    await expect(profile.health()).rejects.toThrow('holds only stacks');
    expect((await profile.explain(0)).frames.map(({ name }) => name)).toEqual(['work', 'main']);
  });

  test('answers what was asked before it closed, and leaves no file open', async () => {
    await (await open(fixture(2))).close();
    const descriptors = readdirSync('/proc/self/fd').length;
    const profile = await open(fixture(2));
    const [stacks, closed] = [profile.stacks(), profile.close()];
    await expect(profile.health()).rejects.toThrow('is closed. Open it again.');
    expect((await stacks).length).toBeGreaterThan(0);
    await Promise.all([closed, profile.close()]);
    expect(readdirSync('/proc/self/fd').length).toBe(descriptors);
  });
});

test('a binary answers as the commands do', async () => {
  const path = compile('chain.c', '-O2 -g');
  const binary = await closing(openBinary(path));
  const { start: main } = extentOf(path, 'main');
  const address = main.toString(16);
  expect(await binary.sections()).toEqual(await json('sections', path));
  expect(await binary.rows()).toEqual(await jsonLines('deltas', path));
  expect(await binary.rows({ function: 'main', source: 'inferred', raw: true })).toEqual(
    await jsonLines('deltas', path, '--function', 'main', '--source', 'inferred', '--raw'),
  );
  const row = await json('deltas', path, '--at', address);
  for (const form of [main, BigInt(main), address]) expect(await binary.rowAt(form)).toEqual(row);
  expect(await binary.rowAt(0)).toBe(null);
  expect(await binary.symbolize(main)).toEqual((await json('symbolize', path, address)).frames);
  expect(await json('deltas', path, '--check')).toMatchObject(await binary.check());
});

describe('record', () => {
  test('says how a command ended', async () => {
    const output = scratchPath('failed.unspool');
    expect(await record({ command: ['sh', '-c', 'exit 3', ''], output })).toMatchObject({
      output,
      reason: 'The command exited with status 3.',
      leftRunning: false,
    });
  });

  test("two at once are not charged with each other's time", async () => {
    const command = briefly(compile('spin.c'));
    const recordOne = (name) => record({ command, stdio: 'ignore', output: scratchPath(name) });
    for (const { output } of await Promise.all(['a', 'b'].map(recordOne))) {
      const { cpuSeconds } = await (await closing(open(output))).health();
      expect(cpuSeconds.used).toBeLessThan(1.7 * cpuSeconds.sampled);
    }
  });

  test('waits for a command that outlives the recording', async () => {
    const options = { command: ['sleep', '60'], duration: 0.05, output: scratchPath('left') };
    const { pid, leftRunning } = await record(options);
    expect(leftRunning).toBe(true);
    process.kill(pid);
    await until(() => !existsSync(`/proc/${pid}`), 'the zombie to go');
  });

  test('ends the recording if its hook throws', async () => {
    await using subject = await start(compile('spin.c'));
    const output = scratchPath('hook.unspool');
    const onStart = (pid) => {
      throw new Error(`hook ${pid}`);
    };
    await expect(record({ pid: subject.pid, output, onStart })).rejects.toThrow(
      `hook ${subject.pid}`,
    );
    const profile = await closing(open(output));
    expect(profile.warnings().join()).not.toContain('truncated');
  });

  test('works in a script that is given on the command line, and prints nothing', () => {
    const options = JSON.stringify({ command: ['true'], output: scratchPath('true.unspool') });
    const script = `import { record } from 'unspool'; console.log((await record(${options})).reason)`;
    expect(tool(SYSTEM_NODE, ['--input-type=module', '-e', script], { cwd: ROOT })).toBe(
      'The command exited with status 0.\n',
    );
  });
});

test('a hook that rejects ends the recording, which rejects too', async () => {
  const onStart = () => Promise.reject(new Error('from the hook'));
  const options = { command: ['sleep', '60'], terminate: true, onStart };
  await expect(record({ ...options, output: scratchPath('a.unspool') })).rejects.toThrow('hook');
});

const output = scratchPath('never.unspool');
const asking = async (question) => question(await closing(open(fixture(1))));
test.for([
  [/No such file|does not exist|no such file/, () => open('/no/such/file')],
  [/^input is not valid/, () => open(7)],
  [/^options is not valid.*"debugDir"/, () => open(fixture(1), { debugDir: '.' })],
  [/^options.unwinder is not valid.*"dwarf"/, () => asking((it) => it.stacks({ unwinder: 'x' }))],
  [/^sample is not valid/, () => asking((it) => it.explain(-1))],
  [/^There is no sample 999.*Choose one from 0/, () => asking((it) => it.explain(999))],
  [/is not an ELF/, () => openBinary(fixture(1))],
  [/Give either a command or a pid/, () => record({ output })],
  [/^options.command is not valid/, () => record({ command: 'ls -l', output })],
  [/^options.command.1 is not valid. Give a string/, () => record({ command: ['ls', 1], output })],
  [/Give a string, or a list/, () => asking((it) => it.stacks({ labels: { pid: 1 } }))],
  [/^sample is not valid. Give a whole number/, () => asking((it) => it.explain(1.5))],
  [/Give a BigInt/, async () => (await closing(openBinary('/bin/true'))).rowAt(2 ** 60)],
  [/^options.stackSize is not valid.*65528/, () => record({ pid: 1, output, stackSize: 1e6 })],
  [/no-such-program/, () => record({ command: ['no-such-program'], output })],
  [/aborted/, () => record({ command: ['true'], output, signal: AbortSignal.abort() })],
])('a bad call rejects with %s', async ([message, call]) => {
  await expect(call()).rejects.toThrow(message);
  expect(existsSync(output)).toBe(false);
});

test('stacks names a deadlock, with the fields that the command prints', async () => {
  await using subject = await start(threaded('deadlock.c'), ['plain', 0]);
  await until(() => areAllBlocked(subject.pid), 'the deadlock');
  const output = scratchPath('snapshot.unspool');
  const taken = await snapshot({ pid: subject.pid, output });
  expect(taken.deadlocks).toEqual([JSON.parse(subject.greeting).slice(0, 3)]);
  expect(taken).toEqual(await json('stacks', output));
  expect(await snapshot({ input: output })).toEqual(taken);
  expect((await snapshot({ pid: subject.pid })).threads).toEqual(taken.threads);
  await expect(snapshot({ pid: subject.pid, input: output })).rejects.toThrow(/either a pid/);
  await expect(snapshot({ input: fixture(4) })).rejects.toThrow(/not a snapshot/);
});
