import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CaptureReader } from '../../../electron/engine/process/file/reader.ts';
import { BRIEFLY, json, recordCommand, recordPid, recordRunning } from '../../support/cli.ts';
import { needTools, scratchFolder, tool } from '../../support/machine.ts';
import { needNamespaces, startRecording, usedCpu } from '../../support/recording.ts';
import { folded, TO_MAIN } from '../../support/stacks.ts';
import { compile, extentOf, NO_FP, start } from '../../support/subjects.ts';

const ORIGINAL = `${TO_MAIN};outer;original$`;
const BUILD_IDS = ['-Wl,--build-id', '-Wl,--build-id=none'];

const original = (flags = BUILD_IDS[0]) =>
  compile('spin.c', `${NO_FP} -DSPINNER=original ${flags}`);
const impostor = (flags = BUILD_IDS[0]) => compile('spin.c', `-O0 -DSPINNER=impostor ${flags}`);

function eventsOf(capture) {
  const reader = new CaptureReader(capture);
  const events = [];
  for (let more; (more = reader.readNew());) events.push(...more);
  reader.close();
  return events;
}

test("a mapping records its binary's build id, ELF type and load segment", async (context) => {
  needTools(context, 'ld.lld');
  const program = original('-Wl,--build-id -fuse-ld=lld');
  const events = eventsOf(await recordRunning(program));
  const mapping = events.find(({ type, path }) => type === 'mapping' && path === program);
  const [, offset, address] = /LOAD +(\S+) (\S+) .* R E/
    .exec(tool('readelf', ['-lW', program]))
    .map(Number);
  expect(offset).not.toBe(address);
  expect([mapping.offset, mapping.segment.offset, mapping.segment.address].map(Number)).toEqual([
    0,
    offset,
    address,
  ]);
  expect(events.find(({ type, id }) => type === 'image' && id === mapping.image)).toMatchObject({
    elfType: 'ET_DYN',
    buildId: /Build ID: (\w+)/.exec(tool('readelf', ['-n', program]))[1],
  });
  // Only what cannot be found again is embedded.
  const embedded = events.filter(({ type }) => type === 'embedding').map(({ image }) => image);
  expect(events.filter(({ type, id }) => type === 'image' && embedded.includes(id))).toMatchObject([
    { path: '[vdso]' },
  ]);
});

describe.for(BUILD_IDS)(
  'the running image is used, never the file now at its path (%s)',
  (flags) => {
    test.for([
      ['replaced', (path) => renameSync(impostor(flags), path)],
      ['deleted', (path) => rmSync(path)],
    ])('%s before attaching', async ([, change]) => {
      const program = original(flags);
      await using subject = await start(program);
      change(program);
      const capture = await recordPid(subject.pid, BRIEFLY);
      await subject[Symbol.asyncDispose]();
      const stacks = await folded(capture);
      expect([stacks.share(ORIGINAL), stacks.stderr]).toEqual([1, '']);
    });

    test('replaced while recording', async () => {
      const [program, other] = [original(flags), impostor(flags)];
      await using subject = await start(program);
      const { capture, child, done } = await startRecording(subject.pid);
      await usedCpu(subject.pid, 100);
      renameSync(other, program);
      await usedCpu(subject.pid, 100);
      child.kill('SIGINT');
      await done;
      expect((await folded(capture)).share(ORIGINAL)).toBe(1);
    });

    test('in another mount namespace', async (context) => {
      needNamespaces(context, ['-rm']);
      const outside = impostor(flags);
      const script = `mount --bind ${original(flags)} ${outside} && exec ${outside}`;
      await using subject = await start('unshare', ['-rm', 'sh', '-c', script]);
      const capture = await recordPid(subject.pid, BRIEFLY);
      await subject[Symbol.asyncDispose]();
      expect((await folded(capture)).share(ORIGINAL)).toBe(1);
    });
  },
);

describe('a binary that has changed since the recording', () => {
  async function expectRefused(capture, program, code = 'binary-changed') {
    const stacks = await folded(capture);
    expect(stacks.share('^\\[incomplete\\];spin\\+0x\\w+$')).toBe(1);
    expect(stacks.stderr).toContain(program);
    expect((await json('report', capture)).stops).toMatchObject([{ code }]);
  }

  test.for([...BUILD_IDS, '-Wl,--build-id=0x1234'])(
    'is refused when rebuilt (%s)',
    async (flags) => {
      const program = original(flags);
      const capture = await recordRunning(program);
      copyFileSync(impostor(flags), program);
      await expectRefused(capture, program);
    },
  );

  test('is refused when one byte of its code is patched', async () => {
    const program = original();
    const capture = await recordRunning(program);
    const bytes = readFileSync(program);
    bytes[extentOf(program, 'outer').start] ^= 1;
    writeFileSync(program, bytes);
    await expectRefused(capture, program);
  });

  test.for(BUILD_IDS)('is used if it was only copied or stripped (%s)', async (flags) => {
    const program = original(flags);
    const capture = await recordRunning(program);
    tool('strip', ['--strip-debug', program]);
    const stacks = await folded(capture);
    expect([stacks.share(ORIGINAL), stacks.stderr]).toEqual([1, '']);
  });

  test('is found again through --debug-dir, under any name, or through --sysroot', async () => {
    const program = original();
    const capture = await recordRunning(program);
    const [folder, sysroot] = [scratchFolder(), scratchFolder()];
    mkdirSync(join(sysroot, dirname(program)), { recursive: true });
    copyFileSync(program, join(sysroot, program));
    renameSync(program, join(folder, 'anything'));
    await expectRefused(capture, program, 'binary-missing');
    expect(
      (await folded(capture, '--debug-dir', scratchFolder(), '--debug-dir', folder)).share(
        ORIGINAL,
      ),
    ).toBe(1);
    expect((await folded(capture, '--sysroot', sysroot)).share(ORIGINAL)).toBe(1);
  });
});

test('a library that was mapped over a deleted one does not stand in for it', async () => {
  // One page then holds all that the recorder needs to rebuild a binary from memory.
  const flags = '-static -nostdlib -Wl,--build-id=none,-z,noseparate-code,-e,run';
  const [first, second] = ['work_a', 'work_b'].map((work) =>
    compile('plugin.c', `${flags} -DWORK=${work}`),
  );
  const capture = await recordCommand([compile('remap.c'), first, second]);
  const images = eventsOf(capture).filter(({ type }) => type === 'image');
  expect(images.filter(({ path }) => path === second)).toHaveLength(1);
  // The recorder may, if seldom, have been quick enough to read the first.
  const stolen = ({ path, readFrom }) => path === first && readFrom.endsWith('/mem');
  expect(images.filter(stolen)).toEqual([]);
});

test('a 32-bit program is called that, and not unreadable', async (context) => {
  const program = compile('spin-32.s', '-m32 -nostdlib -static -Wl,--build-id');
  const { stderr } = spawnSync('bash', ['-c', 'ulimit -t 1; LC_ALL=C; exec "$0"', program]);
  if (/Exec format error/.test(stderr)) context.skip('needs a kernel that runs 32-bit code');
  const capture = await recordCommand([program], ['-d', 0.3, '--terminate']);
  const mapping = eventsOf(capture).find(
    ({ type, path }) => type === 'mapping' && path === program,
  );
  expect(mapping.problem).toMatch(/32-bit/);
});
