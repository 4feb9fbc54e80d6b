/** What stock pprof and Go's compiler make of our export, and what we make of pprof's rules. */
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Mapping, Profile, StringTable } from 'pprof-format';
import { expect, test } from 'vitest';
import { briefly, perfRecord } from '../../support/imports.ts';
import { strippedLibrary } from '../../support/known-stacks.ts';
import { scratchPath } from '../../support/machine.ts';
import { exported, fileOf } from '../../support/profiles.ts';
import { folded } from '../../support/stacks.ts';
import { compile, NO_FP, subjectPath } from '../../support/subjects.ts';
import { buildGo, findGo, goEnvironment, goPprof } from '../../support/toolchains.ts';

function decoded(path) {
  const profile = Profile.decode(gunzipSync(readFileSync(path)));
  const text = (index) => profile.stringTable.strings[index];
  return {
    files: profile.mapping.map(({ filename }) => text(filename)),
    starts: Object.fromEntries(
      profile.function
        .filter((each) => each.startLine > 0)
        .map((each) => [text(each.name), each.startLine]),
    ),
  };
}

const lineOf = (subject, text) =>
  readFileSync(subjectPath(subject), 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;

test('the program is the first mapping, even behind a wrapper', async (context) => {
  const program = compile('vdso.c', `${NO_FP} -g`);
  const recording = perfRecord(context, '-F 999 --call-graph dwarf', briefly(program));
  const path = await exported(recording, 'pprof');
  expect(decoded(path).files[0]).toBe(program);
  expect(decoded(path).starts).toMatchObject({
    ask_time: lineOf('vdso.c', 'void ask_time'),
    main: lineOf('vdso.c', 'int main'),
  });
  expect(decoded(await exported(path, 'pprof'))).toEqual(decoded(path));

  const unnamed = await exported(recording, 'pprof', '--symbolize', 'none');
  const traces = goPprof(context, '-symbolize=local', '-traces', program, unnamed);
  expect(traces).toMatch(/(clock_gettime|\[libc\.so\.6\])\n\s+ask_time\n/);
});

test('a program that no stack reaches keeps the first place', async () => {
  const library = strippedLibrary(['work']);
  const profile = Profile.decode(readFileSync(library.profileOf([{ stack: ['work'], weight: 1 }])));
  profile.mapping.unshift(new Mapping({ id: 2, filename: profile.stringTable.dedup('/bin/idle') }));
  const { files } = decoded(await exported(fileOf(profile.encode()), 'pprof'));
  expect(files).toEqual(['/bin/idle', library.path]);
});

test("Go's compiler inlines the call that our profile shows to be hot, and no other", async (context) => {
  const program = buildGo(context, 'current', { subject: 'go-hot' });
  const path = await exported(
    perfRecord(context, '-F 999 --call-graph dwarf,1024', briefly(program)),
    'pprof',
  );
  const lineOfGo = (text) => lineOf('go-hot/main.go', text);
  expect(decoded(path).starts).toMatchObject({
    'main.mix': lineOfGo('func mix'),
    'main.step': lineOfGo('func step'),
    'main.main': lineOfGo('func main'),
  });
  // `-pgo` gives the compiler the same flag, and would build the standard library anew as well.
  const decisions = (flags) => {
    const args = ['build', '-buildvcs=false', `-gcflags=-m ${flags}`, '-o', scratchPath('hot')];
    const options = { cwd: subjectPath('go-hot'), env: goEnvironment(), encoding: 'utf8' };
    const { status, stderr } = spawnSync(findGo('current'), args, options);
    expect(status, stderr).toBe(0);
    return Array.from(stderr.matchAll(/go:(\d+):\d+: inlining call to mix/g), ([, at]) => +at);
  };
  expect(decisions('')).toEqual([]);
  const guided = decisions(`-pgoprofile=${path}`);
  expect(guided).toContain(lineOfGo('// hot'));
  expect(guided).not.toContain(lineOfGo('// cold'));
});

/** A stack's locations are separated by `;`, and the functions inlined at one by `+`, outermost first. */
function profileOf(stacks, dropFrames, keepFrames = '') {
  const stringTable = new StringTable();
  const text = (each) => stringTable.dedup(each);
  const places = [...new Set(stacks.flatMap((stack) => stack.split(';')))];
  const names = [...new Set(places.flatMap((place) => place.split('+')))];
  const profile = new Profile({
    sampleType: [{ type: text('samples'), unit: text('count') }],
    function: names.map((name, at) => ({ id: at + 1, name: text(name), systemName: text(name) })),
    location: places.map((place, at) => ({
      id: at + 1,
      address: 0x1000 + at,
      line: place
        .split('+')
        .reverse()
        .map((name) => ({ functionId: names.indexOf(name) + 1 })),
    })),
    sample: stacks.map((stack, at) => ({
      locationId: stack
        .split(';')
        .reverse()
        .map((place) => places.indexOf(place) + 1),
      value: [2 ** at],
    })),
    dropFrames: text(dropFrames),
    keepFrames: text(keepFrames),
    stringTable,
  });
  return fileOf(profile.encode());
}

test('drop_frames and keep_frames cut the stacks that pprof cuts, at the same frames', async (context) => {
  const stacks = [
    'main;a;malloc;brk',
    'main;b+malloc+brk;mmap',
    'malloc;calloc;c;realloc;brk',
    'calloc;malloc',
    'main;d;kept_alloc;e',
    'main;f;mallocx;g',
    'main;h;_Znwm;i',
    'main;j;_ZN2ns4growIiEEvT_;k',
    'main;l;_ZN12_GLOBAL__N_14PoolclEi;m',
    'main;n;.FREE;o',
    'p+malloc;q;r',
  ];
  const drop =
    '\\w*alloc|operator new|ns::grow|\\(anonymous namespace\\)::Pool::operator\\(\\)|(?i:free)';
  const path = profileOf(stacks, drop, 'kept_[[:alpha:]]+');
  const traces = goPprof(context, '-symbolize=local', '-traces', path)
    .split(/^-+\+-+\n/m)
    .slice(1, -1);
  const theirs = traces.map((trace) => {
    const [, samples, frames] = /^\s*(\d+)\s+([^]*)\n$/.exec(trace);
    const names = frames.split(/\n\s*/).map((name) => name.replace(' (inline)', ''));
    return { line: names.reverse().join(';'), samples: Number(samples) };
  });
  const bySize = (list) => list.toSorted((a, b) => a.samples - b.samples);
  const ours = await folded(path);
  expect(bySize(ours.stacks)).toEqual(bySize(theirs));
  expect(ours.count('^main;[abhjln]$')).toBe(0b1111000011);
  expect((await folded(await exported(path, 'pprof'))).stacks).toEqual(ours.stacks);
});

test('drop_frames also sees the names that a file supplies', async () => {
  const library = strippedLibrary(['outer', 'allocate', 'inner']);
  const given = library.profileOf([{ stack: ['outer', 'allocate', 'inner'], weight: 3 }]);
  const profile = Profile.decode(readFileSync(given));
  profile.dropFrames = profile.stringTable.dedup('allocate');
  const path = fileOf(profile.encode());
  const { stacks } = await folded(path, '--debug-dir', dirname(library.debug));
  expect(stacks).toEqual([{ line: 'outer', samples: 3 }]);
});

test.for(
  [
    ['(a+)+b', null],
    ['(?<=a)b', /invalid/],
    ['[a-z]{1000}'.repeat(500), /too large/],
  ].map(([pattern, problem]) => [pattern.slice(0, 20), pattern, problem]),
)('a hostile drop_frames leaves the stacks whole: %s', async ([, pattern, problem]) => {
  const line = `main;${'a'.repeat(2000)}`;
  const { stacks, stderr } = await folded(profileOf([line], pattern));
  expect(stacks).toEqual([{ line, samples: 1 }]);
  if (problem) expect(stderr).toMatch(problem);
  expect(stderr.includes('drop_frames is not applied')).toBe(problem !== null);
});
