/** From a perf.data to named folded stacks, beside samply and perf; and the time to start. */
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { SYSTEM_NODE } from '../support/cli.ts';
import { isRoot, scratchPath, tool } from '../support/machine.ts';
import { folded } from '../support/stacks.ts';
import { TOOLCHAINS } from '../support/toolchains.ts';
import { busyPython } from './many-samples.ts';
import { lacking, measure, target, UNSPOOL_COMMAND } from './measure.ts';

const SAMPLY = join(TOOLCHAINS, 'samply/bin/samply');
const INTERPRETER = '_PyEval_EvalFrameDefault';

/** Speed must not be bought with wrong stacks, so ours are held against perf's. */
async function checkStacks(data) {
  const ours = await folded(data, '--no-inline');
  const theirs = tool('perf', ['script', '-i', data, '--no-inline', '-F', 'tid,ip,sym']);
  const samples = theirs.match(/^ *\d+ *$/gm).length;
  const framesIn = (text) => text.split(INTERPRETER).length - 1;
  const frames = ours.stacks.reduce((sum, stack) => sum + framesIn(stack.line) * stack.samples, 0);
  const exactly = { atLeast: samples, atMost: samples };
  target('samples, against those of perf', ours.count(), exactly);
  const complete = (100 * ours.count('^_start;')) / samples;
  target('stacks that reach _start', complete, { atLeast: 98, unit: '%' });
  const gap = 100 * Math.abs(frames / framesIn(theirs) - 1);
  target("the interpreter's frames differ in number from perf's by", gap, { atMost: 1, unit: '%' });
  return samples;
}

async function compare(event) {
  const data = scratchPath('perf.data');
  // With no shell in between: after an exec, perf's own stacks lose their outer frames.
  const flags = `record -N -e ${event} -F 4999 --call-graph dwarf`.split(' ');
  tool('perf', [...flags, '-o', data, '--', ...busyPython(11)]);
  console.log(` CPython, ${event}, ${Math.round(statSync(data).size / 1e6)} MB`);
  const samples = await checkStacks(data);
  const report = [...UNSPOOL_COMMAND, 'report', data, '--format', 'folded'];
  const script = ['perf', 'script', '-i', data];
  const [floor, ours, samply] = measure([
    ['dd', `if=${data}`, 'of=/dev/null', 'bs=256K'],
    [...report, '--no-inline'],
    ...(existsSync(SAMPLY)
      ? [[SAMPLY, 'import', '-s', '-o', scratchPath('out.json.gz'), data]]
      : []),
  ]);
  const [inlined, perfInlined, perf] = measure([report, script, [...script, '--no-inline']], {
    runs: 3,
  });
  const results = {
    'ours, no inline frames': ours,
    'samply import': samply,
    'perf script --no-inline': perf,
    'ours, inline frames': inlined,
    'perf script': perfInlined,
  };
  for (const [name, result] of Object.entries(results)) {
    if (!result) console.log(`  ${name}: skipped: needs samply`);
    else
      console.log(
        `  ${name}: ${result.text}, ${Math.round(samples / result.seconds)} samples a second`,
      );
  }
  const distance = (ours.seconds / floor.seconds).toFixed(1);
  console.log(`  merely reading it: ${floor.text}; we take ${distance} times that`);
  if (samply) target("share of samply's CPU time", ours.seconds / samply.seconds, { atMost: 1 });
  const speed = perfInlined.seconds / inlined.seconds;
  target("with inline frames, times perf's speed", speed, { atLeast: 10 });
}

export default async function report() {
  const [node, ours] = measure(
    [
      [SYSTEM_NODE, '-e', '0'],
      [...UNSPOOL_COMMAND, '--version'],
    ],
    { runs: 31 },
  );
  console.log(` --version: ours ${ours.text}; node -e 0 ${node.text}`);
  target("times Node's own start", ours.seconds / node.seconds, { atMost: 2 });
  if (lacking('perf')) return;
  await compare('cpu-clock:u');
  if (isRoot) await compare('cpu-clock');
  else console.log(' with kernel samples: skipped: needs root');
}
