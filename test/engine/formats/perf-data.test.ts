import { chmodSync, copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { UserError } from '../../../electron/engine/support/errors.ts';
import { succeed } from '../../support/cli.ts';
import { perfRecords } from '../../support/containers.ts';
import { briefly, open, perfRecord, sharedArm64, walkAll } from '../../support/imports.ts';
import { isRoot, scratchFolder, scratchPath, tool } from '../../support/machine.ts';
import { TO_MAIN } from '../../support/stacks.ts';
import { compile, NO_FP, WITH_FP } from '../../support/subjects.ts';

const LEVELS = ';level1(;level2(;level3(;leaf)?)?)?';
const TRUE_CHAIN = `${TO_MAIN}${LEVELS}$`;
const IN_CHAIN = '(level\\d|leaf)$';
const DWARF = '--call-graph dwarf';
const chain = compile('chain.c');
const TWO_CHAINS = ['sh', '-c', '"$@" & "$@"; wait', 'sh', ...briefly(chain)];

function scriptLines(path, fields) {
  return tool('perf', ['script', '-G', '-F', fields, '-i', path]).trim().split('\n');
}

test.for([
  DWARF,
  `${DWARF} -z`,
  `${DWARF} -o -`,
  `${DWARF} -z -o -`,
  `${DWARF} --buildid-mmap --sample-cpu --sample-identifier -d -R -k realtime`,
  `${DWARF},1024 -e {cpu-clock,task-clock}:Su --running-time`,
])('perf record %s unwinds to the true chain', (flags, context) => {
  // Counts can be sampled only in a process that has no children.
  const command = flags.includes(':S') ? ['prlimit', '--cpu=1', chain] : briefly(chain);
  const path = perfRecord(context, `-F 997 ${flags}`, command);
  const { share, samples, warnings } = walkAll(path, 'dwarf');
  expect(share(TRUE_CHAIN, IN_CHAIN)).toBe(1);
  expect(warnings).not.toMatch(/truncated/);
  if (flags === DWARF) expect(samples.length).toBe(scriptLines(path, 'tid').length);
});

test.for([DWARF, `${DWARF},65528`, `${DWARF} -z`])(
  'the samples of two busy processes are the same in any order of reading: %s',
  (flags, context) => {
    using capture = open(perfRecord(context, `-F 799 ${flags}`, TWO_CHAINS));
    const read = (index) => {
      const { time, tid, registers, stack, stackOffset, stackLength } = capture.sampleAt(index);
      const bytes = Buffer.from(stack.buffer, stackOffset, stackLength);
      return `${time} ${tid} ${registers} ${bytes.toString('base64')}`;
    };
    const indexes = Array.from({ length: capture.sampleCount }, (_, index) => index);
    const backwards = indexes.toReversed().map(read);
    expect(new Set(backwards).size).toBeGreaterThan(10);
    expect(indexes.map(read)).toEqual(backwards.toReversed());
  },
);

test('COMPRESSED2 records hold the same stream', (context) => {
  const path = perfRecord(context, `${DWARF} -z -o -`, briefly(chain));
  const bytes = readFileSync(path);
  const pieces = [bytes.subarray(0, 16)];
  for (let at = 16; at < bytes.length; at += bytes.readUInt16LE(at + 6)) {
    const record = bytes.subarray(at, at + bytes.readUInt16LE(at + 6));
    if (record.readUInt32LE(0) !== 81) pieces.push(record);
    for (let from = 8; record.readUInt32LE(0) === 81 && from < record.length; from += 999) {
      const data = record.subarray(from, from + 999);
      const padded = Buffer.alloc(16 + 8 * Math.ceil(data.length / 8));
      padded.writeUInt32LE(83, 0);
      padded.writeUInt16LE(padded.length, 6);
      padded.writeUInt32LE(data.length, 8);
      data.copy(padded, 16);
      pieces.push(padded);
    }
  }
  const newer = scratchPath('newer.data');
  writeFileSync(newer, Buffer.concat(pieces));
  expect(walkAll(newer).samples).toEqual(walkAll(path).samples);
});

test('each event keeps its samples, periods and kind of call graph, in order of time', (context) => {
  const events = '-e cpu-clock/call-graph=dwarf/u -e page-faults/period=3,call-graph=no/u';
  const path = perfRecord(context, events, TWO_CHAINS);
  const found = walkAll(path);
  expect(found.events.map(({ unit }) => unit)).toEqual(['nanoseconds', 'count']);
  const ours = found.samples.map((s) => `${s.tid} ${s.period} ${found.events[s.event].name}:`);
  const perfs = scriptLines(path, 'tid,period,event').map((line) =>
    line.trim().replace(/ +/g, ' '),
  );
  expect(ours).toEqual(perfs);
  expect(found.share(TRUE_CHAIN, IN_CHAIN)).toBe(1);
  const faults = found.samples.filter(({ event }) => event === 1);
  expect(new Set(faults.map(({ stop }) => stop))).toEqual(new Set(['no-call-graph']));
});

test("an fp recording gives the kernel's chain, and says why it cannot be unwound", async (context) => {
  const path = perfRecord(context, '--call-graph fp', briefly(compile('chain.c', WITH_FP)));
  const { count, samples, warnings } = walkAll(path);
  expect(count('main;level1;level2;(level3;)?leaf$')).toBeGreaterThan(20);
  expect(samples).toEqual(walkAll(path, 'kernel-fp').samples);
  expect(warnings).toMatch(/the kernel's frame-pointer chains/);
  for (const unwinder of ['dwarf', 'fp']) {
    const { stderr } = await succeed(['report', path, '--unwinder', unwinder]);
    expect(stderr).toMatch(/\[no-stack-copy\].*--call-graph dwarf/);
  }
});

test('a register that was not recorded is unknown, and never zero', (context) => {
  const path = perfRecord(context, `${DWARF} --user-regs=sp,ip`, briefly(chain));
  if (!/regs_user: 0x180\b/.test(tool('perf', ['evlist', '-v', '-i', path]))) {
    context.skip('needs a perf that records only the registers named');
  }
  const leaves = walkAll(path, 'fp').samples.filter(({ line }) => line.endsWith('leaf'));
  expect(new Set(leaves.map(({ stop }) => stop))).toEqual(new Set(['register-unknown']));
});

test('kernel frames are named only for the very same kernel', (context) => {
  if (!isRoot) context.skip('needs root');
  const command = briefly('dd', 'if=/dev/zero', 'of=/dev/null');
  const path = perfRecord(context, `${DWARF} -e cpu-clock`, command);
  expect(walkAll(path).count(';\\w*read;.*vfs_read_\\[k\\]')).toBeGreaterThan(0);
  const bytes = readFileSync(path);
  bytes[bytes.lastIndexOf('[kernel.kallsyms]\0') - 24] ^= 1;
  writeFileSync(path, bytes);
  const { count, warnings } = walkAll(path);
  expect([count('vfs_read'), warnings]).toEqual([0, expect.stringMatching(/another kernel/)]);
});

/** The wrapper that times the program asks too, straight from its own `main`. */
const ASKING = '^(?!.*;main;_*clock_gettime).*(\\[vdso\\]|__vdso|clock_gettime)';

test("this machine's vDSO is used only if its build id matches", (context) => {
  const command = briefly(compile('vdso.c'));
  const { share } = walkAll(perfRecord(context, DWARF, command), 'dwarf');
  expect(share(`${TO_MAIN};ask_time;.*(vdso|clock_gettime)`, ASKING)).toBe(1);
  const { warnings } = walkAll(perfRecord(context, `${DWARF} -B`, command));
  expect(warnings).toMatch(/no build id for \[vdso\]/);
});

test("a rebuilt binary is refused, and perf's cache supplies the original", (context) => {
  const [program, cache] = [compile('chain.c'), scratchFolder()];
  const path = perfRecord(context, DWARF, briefly(program), { cache });
  const withoutIds = perfRecord(context, `${DWARF} -B`, briefly(program));
  expect(walkAll(withoutIds).warnings).not.toMatch(/libc.* on trust/);
  chmodSync(program, 0o700);
  expect(walkAll(withoutIds).warnings).toMatch(/chain is taken on trust/);
  rmSync(program);
  copyFileSync(compile('chain.c', `${NO_FP} -O1`), program);
  for (const { count, warnings } of [walkAll(path), walkAll(withoutIds)]) {
    expect([count(IN_CHAIN), warnings]).toEqual([0, expect.stringMatching(/chain has changed/)]);
  }
  vi.stubEnv('PERF_BUILDID_DIR', cache);
  context.onTestFinished(() => vi.unstubAllEnvs());
  expect(walkAll(path).share(TRUE_CHAIN, IN_CHAIN)).toBe(1);
});

test.for(['-z', '-o -', '-B -k mono'])(
  'a copy of a recording with no build ids refuses a rebuilt binary too (%s)',
  async (flags, context) => {
    const program = compile('chain.c');
    const path = perfRecord(context, `${DWARF} ${flags}`, briefly(program));
    const copy = () => {
      const place = scratchPath('copy.data');
      copyFileSync(path, place);
      return place;
    };
    expect(walkAll(copy()).share(TRUE_CHAIN, IN_CHAIN)).toBe(1);
    await sleep(50);
    writeFileSync(program, readFileSync(compile('chain.c', `${NO_FP} -O1`)));
    await sleep(50);
    const { count, warnings } = walkAll(copy());
    expect([count(IN_CHAIN), warnings]).toEqual([0, expect.stringMatching(/chain has changed/)]);
  },
);

test('lost samples are counted', (context) => {
  // perf is stopped, so its ring takes one sample and no more. The kernel announces the loss with
  // the next record that fits in that CPU's ring, which is the subject's exit.
  const [, cpu] = /Cpus_allowed_list:\s+(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'));
  const script = `kill -STOP $PPID; taskset -c ${cpu} "$@"; kill -CONT $PPID`;
  const command = ['sh', '-c', script, 'sh', ...briefly(chain)];
  const path = perfRecord(context, `${DWARF},32768 -m 16 -F 997`, command);
  const losses = tool('perf', ['script', '--show-lost-events', '-G', '-F', 'tid', '-i', path]);
  const announced = [...losses.matchAll(/LOST lost (\d+)/g)].reduce((n, [, m]) => n + +m, 0);
  expect(announced).toBeGreaterThan(100);
  const { lost, warnings } = walkAll(path);
  expect(lost).toBeGreaterThanOrEqual(announced);
  expect(warnings).toMatch(/lost.*larger -m/);
});

describe.for(['', '-z', '-o -', '-z -o -'])('a damaged recording (%s)', (flags) => {
  test('is refused or reported, and never fails in any other way', (context) => {
    const whole = readFileSync(perfRecord(context, `${DWARF},256 -F 200 ${flags}`, briefly(chain)));
    const path = scratchPath('damaged.data');
    const outcome = (bytes) => {
      writeFileSync(path, bytes);
      try {
        using capture = open(path);
        for (let index = 0; index < capture.sampleCount; index++) capture.sampleAt(index);
        return capture.warnings().join();
      } catch (error) {
        if (error instanceof UserError) return error.message;
        throw error;
      }
    };
    // A pipe that is cut between two records may look whole, and compressed ones end anywhere.
    const bounds = flags.includes('-o -') ? perfRecords(whole).map(({ offset }) => offset) : [];
    for (let at = 9; at < whole.length; at += 2 * Math.ceil(whole.length / 120)) {
      if (bounds.includes(at)) at++;
      expect(outcome(whole.subarray(0, at))).toMatch(/truncated/);
      outcome(whole.with(at, 0xff));
      outcome(whole.with(at - 1, 0));
    }
  });
});

test.for(['6.1/c-fp', '6.1/c-nofp', '6.1/c-nohdr', '6.1/c-pac', '5.10/c-fp'])(
  'every arm64 sample of linux-%s unwinds to its true chain',
  (name, context) => {
    const folder = scratchFolder();
    sharedArm64(context, name.split('/')[1], folder);
    const path = sharedArm64(context, `linux-${name}.perf.data`, folder);
    expect(walkAll(path, 'dwarf', { debugDirs: [folder] }).share(`${TO_MAIN}(${LEVELS})?$`)).toBe(
      1,
    );
    expect(walkAll(path).warnings).toMatch(/opt\/subjects.*cannot be found/);
  },
);
