/** A profile takes most samples in native batches. Each must come out as the stepper alone has it, and each join as after a full survey. */
import { readFileSync, writeFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { healthOf } from '../../../electron/engine/profile/model/health.ts';
import { Profile } from '../../../electron/engine/profile/model/profile.ts';
import { Replay } from '../../../electron/engine/replay/replay.ts';
import { SampleWalk } from '../../../electron/engine/replay/sample-walk.ts';
import { UserError } from '../../../electron/engine/support/errors.ts';
import { finish } from '../../../electron/engine/support/work.ts';
import { writeCapture } from '../../support/captures.ts';
import { recordCommand } from '../../support/cli.ts';
import { perfRecords, PerfType } from '../../support/containers.ts';
import { SCALE, SEED } from '../../support/fuzzing.ts';
import { briefly, open, perfRecord, sharedArm64 } from '../../support/imports.ts';
import { cpython, scratchFolder, scratchPath } from '../../support/machine.ts';
import { compile, subjectPath, WITH_FP } from '../../support/subjects.ts';

const python = () => [cpython(), subjectPath('busy.py'), '0.15'];
const tides = () => [compile('tides.c', '-O2 -DSTRANGER -fno-stack-clash-protection'), '120'];

/** All that a profile says of its samples, and how many of them were walked one by one. */
function outcome(path, search, unwinder, takesPlainSteps) {
  const walks = vi.spyOn(SampleWalk.prototype, 'runOn');
  try {
    using capture = open(path, search);
    const replay = new Replay(capture, takesPlainSteps);
    const profile = new Profile(replay, unwinder);
    finish(profile.catchUp());
    const frameAt = (node) => {
      const site = replay.sites.all[profile.stacks.labels.values[node]];
      return site ? `${site.module.name}+${site.address}${site.isReturn ? '' : '!'}` : 'cut';
    };
    const columns = ['time', 'period', 'event', 'labelSet', 'marks'];
    const samples = Array.from(profile.stack.view(), (stack, row) =>
      JSON.stringify([
        profile.stacks.pathTo(stack).map(frameAt),
        profile.labels(row),
        columns.map((name) => profile[name].values[row]),
      ]),
    );
    const told = { samples, health: healthOf(profile), warnings: replay.warnings() };
    return { told, walked: walks.mock.calls.length };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { told: error.message };
  } finally {
    walks.mockRestore();
  }
}

/** Each takes a word of a sample, and nudges it, or puts another of that sample's in its place. */
const blows = fc.array(fc.record({ sample: fc.nat(), word: fc.nat(160), how: fc.nat(400) }), {
  minLength: 60,
  maxLength: 120,
});

function strike(view, words, { word, how }) {
  if (words === 0) return;
  const at = 8 * (word % words);
  const nudged = view.getBigUint64(at, true) + BigInt(how < 40 ? how - 20 : 8 * (how - 120));
  const value = how < 200 ? nudged : view.getBigUint64(8 * ((how - 200) % words), true);
  view.setBigUint64(at, value, true);
}

function damagedPerfData(path, given) {
  const bytes = readFileSync(path);
  const samples = perfRecords(bytes).filter(({ type }) => type === PerfType.sample);
  for (const blow of given) {
    const { offset, size } = samples[blow.sample % samples.length];
    // The first words hold the lengths of the rest, and test/fuzz sees to those.
    if (size <= 64) continue;
    const view = new DataView(bytes.buffer, bytes.byteOffset + offset + 64, size - 64);
    strike(view, (size - 64) >> 3, blow);
  }
  const damaged = scratchPath('damaged.data');
  writeFileSync(damaged, bytes);
  return damaged;
}

function damagedCapture(path, given) {
  using capture = open(path);
  return writeCapture(capture.start, (writer) => {
    for (const event of capture.history)
      if (!['start', 'end'].includes(event.type)) writer.addEvent(event);
    for (let index = 0; index < capture.sampleCount; index++) {
      const sample = capture.sampleAt(index);
      for (const blow of given.filter((each) => each.sample % capture.sampleCount === index)) {
        if (blow.word < 17) strike(new DataView(sample.registers.buffer), 17, blow);
        else if (blow.how % 5 === 0)
          sample.stackLength = Math.min(sample.stackLength, 8 * blow.word);
        else strike(sample.stack, sample.stackLength >> 3, blow);
      }
      writer.addSample(sample);
    }
  });
}

const own = (command, flags) => async () => [await recordCommand(command(), flags), damagedCapture];
const byPerf = (flags, command) => (context) => [
  perfRecord(context, `-F 1999 ${flags}`, briefly(...command())),
  damagedPerfData,
];
const onArm64 =
  (name, kind = '') =>
  (context) => {
    const folder = scratchFolder();
    sharedArm64(context, name, folder);
    const data = sharedArm64(context, `linux-6.1/${name}.${kind}perf.data`, folder);
    return [data, damagedPerfData, { debugDirs: [folder] }];
  };

test.for([
  ['CPython', own(python, [])],
  ['a small copy that is not joined', own(python, ['--stack-size', 1024])],
  ['frame pointers', own(() => briefly(compile('qsort.c', WITH_FP)), [])],
  ['fibers', own(() => briefly(compile('fibers.c'), 'makecontext'), ['--stack-size', 2048]), 0],
  ['a perf.data with joins', byPerf('--call-graph dwarf,1536', python), 0],
  ['a perf.data that is half joined', byPerf('--call-graph dwarf,8192', tides), 0],
  ['a perf.data that is all cut', byPerf('--call-graph dwarf,768 -e cpu-clock', python)],
  ['chains of frame pointers', byPerf('-g', () => [compile('qsort.c', WITH_FP)])],
  ['chains through code without them', byPerf('-g', python)],
  ['arm64', onArm64('c-nofp')],
  ['arm64 with signed addresses', onArm64('c-pac')],
  ['chains on arm64', onArm64('c-pac', 'fponly.')],
  ['Go on arm64', onArm64('go119'), 0],
])('%s', { timeout: 60_000 * SCALE }, async ([, record, leastBatched = 0.5], context) => {
  const [path, damage, search] = await record(context);
  const check = (file, unwinder) => {
    const got = outcome(file, search, unwinder, true);
    expect(got.told).toEqual(outcome(file, search, unwinder, false).told);
    return got;
  };
  check(path, 'dwarf');
  const { told, walked } = check(path, 'auto');
  expect(told.samples.length).toBeGreaterThan(50);
  expect(1 - walked / told.samples.length).toBeGreaterThanOrEqual(leastBatched);
  const property = fc.property(blows, (given) => void check(damage(path, given), 'auto'));
  await fc.assert(property, { seed: SEED, numRuns: 2 * SCALE, endOnFailure: true });
});
