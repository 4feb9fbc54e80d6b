import { readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordPid, succeed, SYSTEM_NODE } from '../../support/cli.ts';
import { gcore, perfRecord, walkAll } from '../../support/imports.ts';
import { scratchFolder, scratchPath } from '../../support/machine.ts';
import { compile, start, subjectPath, WITH_FP } from '../../support/subjects.ts';

const INTERPRETED = ['--no-opt', '--no-sparkplug', '--no-maglev'];
const jit = compile('jit.c', WITH_FP);

/** The JIT's files are gone by the time that the capture is read. */
async function recordAlone(command, unwinder = 'fp') {
  const [cwd, capture] = [scratchFolder(), scratchPath('jit.unspool')];
  await succeed(['record', '-o', capture, '--no-kernel', '--no-keep-binaries', '--', ...command], {
    cwd,
  });
  rmSync(cwd, { recursive: true });
  rmSync(`/tmp/perf-${walkAll(capture).samples[0].pid}.map`, { force: true });
  return walkAll(capture, unwinder);
}

function node(...flags) {
  return [SYSTEM_NODE, ...flags, subjectPath('busy.js'), '900'];
}

function expectTrueNames({ share, samples }) {
  expect(share('run_first;first$', 'run_first;(first|second|\\[anon)')).toBe(1);
  expect(share('run_second;second$', 'run_second;(first|second|\\[anon)')).toBe(1);
  expect(share('run_moved;second$', 'run_moved;(first|second|\\[anon)')).toBe(1);
  const { leaf } = samples.find(({ line }) => line.endsWith('run_moved;second'));
  expect(leaf).toMatchObject({ symbol: { source: 'jitdump' }, file: 'made.src', line: 22 });
}

test('a jitdump names code by when it was there, and follows its moves', async () => {
  expectTrueNames(await recordAlone([jit], 'auto'));
});

test("a perf.data takes its jitdump from the disk, and needs the jitdump's clock", (context) => {
  const timed = walkAll(perfRecord(context, '--call-graph dwarf -k mono', [jit]));
  expectTrueNames(timed);
  expect(timed.warnings).toMatch(/named from .*\.dump, as found on disk/);

  const cwd = scratchFolder();
  const path = perfRecord(context, '--call-graph dwarf', [jit], { cwd });
  const { samples, warnings } = walkAll(path);
  const { leaf } = samples.find(({ line }) => line.endsWith('run_first;second'));
  expect([leaf.symbol.aliases, warnings]).toEqual([['first'], expect.stringMatching(/-k mono/)]);

  const dump = join(
    cwd,
    readdirSync(cwd).find((name) => name.endsWith('.dump')),
  );
  writeFileSync(dump, readFileSync(dump).subarray(0, -9));
  expect(walkAll(path).warnings).toMatch(/ends within a record/);
  writeFileSync(dump, 'this is a text file of more than forty bytes');
  expect(walkAll(path).warnings).toMatch(/no little-endian jitdump/);
});

test("a perf map's later line wins, however the file is spelt, and only in its process", async (context) => {
  await using subject = await start(compile('generated.c'));
  const [, page] = /^(\w+)-\w+ r-xp 0+ 00:00 0 *$/m.exec(
    readFileSync(`/proc/${subject.pid}/maps`, 'utf8'),
  );
  const map = `/tmp/perf-${subject.pid}.map`;
  context.onTestFinished(() => rmSync(map, { force: true }));
  writeFileSync(
    map,
    `\ufeff${page} 6 early one\r\n\r\n  0x${page.toUpperCase()} \t 0X10   später 函数 \r\n`,
  );
  for (const path of [await recordPid(subject.pid, ['-d', 0.2]), gcore(context, subject.pid)]) {
    const { leaf } = walkAll(path).samples.find(({ line }) => line.endsWith('outer;später 函数'));
    expect(leaf.symbol).toMatchObject({ source: 'perf-map', file: map, aliases: ['early one'] });
  }

  utimesSync(map, 1000, 1000);
  const { count, warnings } = walkAll(await recordPid(subject.pid, ['-d', 0.2]));
  expect([count('später'), warnings]).toEqual([0, expect.stringMatching(/older than its process/)]);
});

test("a perf.data of Node's has advice on the flags that would name its JavaScript", (context) => {
  const advice = (command) => {
    const { samples, warnings } = walkAll(
      perfRecord(context, '--call-graph dwarf -F 199', command),
    );
    rmSync(`/tmp/perf-${samples[0].pid}.map`, { force: true });
    return warnings;
  };
  expect(advice(node())).toMatch(/Run node with --perf-basic-prof/);
  const hidden = advice(node('--perf-basic-prof', ...INTERPRETED));
  expect(hidden).toMatch(/--interpreted-frames-native-stack/);
  expect(hidden).not.toMatch(/Run node with --perf-basic-prof/);
});

test("Node's JavaScript is named by its perf map", async () => {
  const shown = await recordAlone(
    node('--perf-basic-prof', '--interpreted-frames-native-stack', ...INTERPRETED),
  );
  expect(shown.count('~outer [^;]*busy.js[^;]*;[^;]*~inner ')).toBeGreaterThan(20);
  expect(shown.warnings).not.toMatch(/node|name/i);
});

test("Node's jitdump gives the lines of its JavaScript", async () => {
  const { samples } = await recordAlone(node('--perf-prof', '--no-turbo-inlining', '--no-maglev'));
  const leaves = samples.map(({ leaf }) => leaf).filter((leaf) => /\*inner/.test(leaf?.function));
  const inLoop = leaves.filter(({ file, line }) => file?.endsWith('busy.js') && line === 3);
  expect(inLoop.length).toBeGreaterThan(Math.max(20, 0.9 * leaves.length));
});
