import { basename } from 'node:path';
import { describe, expect, test } from 'vitest';
import { open } from '../../../electron/library/public/index.ts';
import { json, succeed } from '../../support/cli.ts';
import { briefly, perfRecord, sharedArm64 } from '../../support/imports.ts';
import { scratchFolder, scratchPath, tool } from '../../support/machine.ts';
import { PERF_SCRIPT, scriptFrame } from '../../support/profile-texts.ts';
import { fileOf, readProfile, stacksOf, totalsOf } from '../../support/profiles.ts';
import { folded } from '../../support/stacks.ts';
import { compile, NO_FP, WITH_FP } from '../../support/subjects.ts';

const script = (data, flags = '') =>
  tool('perf', ['script', '-i', data, ...flags.split(' ').filter(Boolean)]);

/** The self and total of these functions. perf and we may pick different aliases of libc's. */
async function costs(path, names, options) {
  const profile = await open(path);
  try {
    const functions = await profile.functions(options);
    return names.map((name) => functions.find((each) => each.function === name));
  } finally {
    await profile.close();
  }
}

const labelsOf = (profile, sample) =>
  Object.fromEntries(profile.labels.get(sample).map(({ key, value }) => [key, value]));

describe('the text of a recording has the totals of its perf.data', () => {
  test('with DWARF stacks and inlined frames, and marks the stacks that perf cut', async (context) => {
    const program = compile('inlined.c', `${NO_FP} -g`);
    const data = perfRecord(context, '-F 200 --call-graph dwarf,2048', briefly(program));
    const names = ['outer', 'middle', 'inner', 'leaf'];
    const expected = await costs(data, names);
    expect(expected[2]).toMatchObject({ module: basename(program), self: 0 });
    expect(expected[2].total).toBeGreaterThan(10);
    for (const flags of ['', '-F +srcline']) {
      const text = fileOf(script(data, flags));
      expect(await costs(text, names)).toEqual(expected);
      expect(await costs(text, ['inner'], { inline: false })).toEqual([undefined]);
    }
    const cut = await folded(fileOf(script(data, '--no-inline --max-stack 2')));
    expect(cut.count('^\\[incomplete\\];outer;leaf$')).toBe(expected[3].self);
    expect(cut.stderr).toMatch(/cannot prove them.* under \[incomplete\]/);
  });

  test('with frame pointers and two events, whichever fields are printed', async (context) => {
    const flags = '-F 200 -g --sample-cpu -e cpu-clock:u,task-clock:u';
    const data = perfRecord(context, flags, briefly(compile('names.cc', WITH_FP)));
    const names = ['shapes::Grid<int>::fill(int)', 'f'];
    const weighed = { sampleType: 'task-clock:u' };
    const [counts, times] = [await costs(data, names), await costs(data, names, weighed)];
    expect(counts[1].self).toBeGreaterThan(10);
    for (const fields of [
      '--header --show-mmap-events --show-task-events --ns',
      '-F comm,pid,tid,period,event,ip,sym,dso',
      '-F cpu,time,period,event,ip,sym,symoff,dso',
      '-F ip,sym,dso',
    ]) {
      const text = fileOf(script(data, `--no-demangle --no-inline ${fields}`));
      expect(await costs(text, names), fields).toEqual(counts);
      if (/header|period/.test(fields)) expect(await costs(text, names, weighed)).toEqual(times);
    }
    const flat = fileOf(script(data, '-G'));
    expect(await costs(flat, ['f'], weighed)).toEqual([times[1]]);
    expect((await succeed(['report', flat])).stderr).toMatch(/no call graphs[^]*counted together/);
  });

  test('on arm64, where it has two chains for each sample', async (context) => {
    const folder = scratchFolder();
    const [, data, text] = [
      'c-nofp',
      'linux-6.1/c-nofp.perf.data',
      'linux-6.1/c-nofp.script.txt',
    ].map((name) => sharedArm64(context, name, folder));
    const own = async (...args) =>
      (await json('report', ...args)).functions.filter((each) => /^le/.test(each.function));
    const expected = await own(data, '--debug-dir', folder, '--no-inline');
    expect(expected).toHaveLength(4);
    expect(await own(text)).toEqual(expected);
  });
});

test('names, sources, labels and events are read, and garbage ends a stack', () => {
  const profile = readProfile(PERF_SCRIPT);
  expect(stacksOf(profile)).toEqual([
    '_start;std::function<void (int)>::operator()>größe;read_zero_[k]',
    '[incomplete];libshapes.so+0x2fff;shapes::fill(int)',
  ]);
  expect(profile.locations[1]).toMatchObject({
    mapping: { path: '/opt/my (app)/x (deleted)' },
    frames: [
      { file: 'a b.h', line: 9 },
      { file: 'a.cc', line: 10 },
    ],
  });
  expect(totalsOf(profile)).toEqual({ samples: 2, 'cpu-clock:u': 1000, 'sched:sched_switch': 1 });
  expect(labelsOf(profile, 0)).toEqual({
    ...{ thread: 'Web Content 2', pid: '70', tid: '71' },
    ...{ cpu: '1', event: 'cpu-clock:u' },
  });
  expect(profile.facts.durationNanos).toBe(5e8);
  expect(profile.warnings.at(-1)).toContain('lost 5 records');
});

test('no mapping is made up for a frame', async () => {
  const path = fileOf(
    `x 1.000000: cycles:\n${scriptFrame('1100', `main (${process.execPath})`)}\n`,
  );
  const [{ symbolization }] = (await json('explain', path, '--sample', 0)).frames;
  expect(symbolization).toMatchObject({ path: process.execPath, mapping: null, nameFile: null });
});

test('an export as pprof keeps the modules, though it has no addresses', async () => {
  const [text, exported] = [fileOf(PERF_SCRIPT), scratchPath('text.pb.gz')];
  await succeed(['report', text, '--format', 'pprof', '-o', exported]);
  const [before, after] = await Promise.all(
    [text, exported].map(async (path) => (await succeed(['report', path])).stdout),
  );
  expect(before).toMatch(/\[kernel\] .*_\[k\]/);
  expect(after).toBe(before);
});

test.for(['Web Content 2', 'tmux: server', 'dd', 'cc1 [7]', 'kworker/0:1', '12345'])(
  'a thread called %j is told from every choice of fields',
  (thread) => {
    const fields = ['  812 ', '[003] ', '   10.000001: ', '       250 ', 'cycles:u: '];
    for (let choice = 0; choice < 2 ** fields.length; choice++) {
      const has = (field) => (choice >> field) & 1;
      const rest = fields.filter((_, at) => has(at)).join('');
      // Alone, such a name is no different from an id.
      if (thread === '12345' && !has(0)) continue;
      for (const text of [
        `${thread} ${rest}\n${scriptFrame('401136', 'add (/x)')}\n`,
        `${thread.padStart(16)} ${rest} ${'401136'.padStart(16)} add (/x)\n`,
      ]) {
        const profile = readProfile(text.repeat(2));
        expect(stacksOf(profile), text).toEqual(['[incomplete];add', '[incomplete];add']);
        const expected = { thread, ...(has(0) && { tid: '812' }), ...(has(1) && { cpu: '3' }) };
        expect(labelsOf(profile, 1), text).toEqual(expected);
        expect(Object.values(totalsOf(profile)), text).toEqual(has(3) ? [2, 500] : [2]);
      }
    }
  },
);

test.for([
  ['no heading', '', ''],
  ['only the thread', 'dd'.padStart(16) + ' ', 'dd '],
])('events with and without call graphs stay apart, with %s', ([, padded, heading]) => {
  const flat = `${padded} ${'401000'.padStart(16)} touch\n`;
  const deep = `${heading}\n${scriptFrame('401136', 'add')}${scriptFrame('401200', 'main')}\n`;
  const stacks = stacksOf(readProfile(flat + deep + flat + flat + deep + deep));
  const [one, two] = ['[incomplete];touch', '[incomplete];main;add'];
  expect(stacks).toEqual([one, two, one, one, two, two]);
});

test('an address that was touched is neither the frame nor part of the thread', () => {
  const [touched, sampled] = ['7f8f9fa1db60', '401136'].map((each) => each.padStart(16));
  const profile = readProfile(`${'sh'.padStart(16)} 16548 ${touched} table ${sampled} add\n`);
  expect(stacksOf(profile)).toEqual(['[incomplete];add']);
  expect(labelsOf(profile, 0)).toEqual({ thread: 'sh', tid: '16548' });
});

test("bare addresses may begin with the kernel's", () => {
  expect(stacksOf(readProfile(' ffffffff816e5db7\n     7f9f23f81954\n'))).toHaveLength(2);
});

test('a text that starts within a sample loses only that one, and says so', () => {
  const profile = readProfile(`${scriptFrame('401136', 'add (/x)')}\n\n${PERF_SCRIPT}`);
  expect(totalsOf(profile)).toEqual(totalsOf(readProfile(PERF_SCRIPT)));
  expect(profile.warnings.join()).toContain('starts in the middle');
});

test('the text is the same however it was saved', () => {
  for (const variant of [
    PERF_SCRIPT.replaceAll('\n', '\r\n'),
    PERF_SCRIPT.replaceAll('\n', '\r'),
    PERF_SCRIPT.replaceAll('\t', '        '),
    PERF_SCRIPT.replaceAll('\n\n', '\n'),
    `\ufeff${PERF_SCRIPT}`,
    Buffer.from(`\ufeff${PERF_SCRIPT}`, 'utf16le'),
    Buffer.from(PERF_SCRIPT, 'latin1'),
  ])
    expect(stacksOf(readProfile(variant))).toEqual(stacksOf(readProfile(PERF_SCRIPT)));
});

test('a text of many pieces loses no line between them', async () => {
  const { functions, total } = await json('report', fileOf(PERF_SCRIPT.repeat(3000)));
  expect(total).toBe(6000);
  expect(new Set(functions.map((each) => each.total))).toEqual(new Set([3000]));
  expect(functions.map((each) => each.function)).toContain('read_zero_[k]');
});

test('damage is pointed to, and a cut is told', () => {
  expect(() => readProfile(`${PERF_SCRIPT}Warning:\nSome were lost\n`)).toThrow(/^Line 2\d of it/);
  expect(() => readProfile(`${PERF_SCRIPT}\tno frame\n`)).toThrow('should be a frame');
  expect(() => readProfile('dd 72 [000] 1.000000: sched:sched_wakeup: pid=3\n')).toThrow('+ip');
  expect(readProfile(PERF_SCRIPT.slice(0, -9)).warnings.at(-1)).toContain('truncated');
});
