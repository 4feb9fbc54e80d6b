/** From a perf.data to named folded stacks, beside samply and perf; and the time to start. */
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callGraphProgram } from '../subjects/call-graph.ts';
import { json, SYSTEM_NODE } from '../support/cli.ts';
import { isRoot, scratchFolder, scratchPath, tool } from '../support/machine.ts';
import { folded } from '../support/stacks.ts';
import { findGo, TOOLCHAINS } from '../support/toolchains.ts';
import { busyPython } from './many-samples.ts';
import { coldAndWarm, lacking, measure, target, UNSPOOL_COMMAND } from './measure.ts';

const SAMPLY = join(TOOLCHAINS, 'samply/bin/samply');
const INTERPRETER = '_PyEval_EvalFrameDefault';

const foldedReport = (data) => [...UNSPOOL_COMMAND, 'report', data, '--format', 'folded'];

function recorded(title, command, { event = 'cpu-clock:u', graph = 'dwarf,8192' } = {}) {
  const data = scratchPath('perf.data');
  const flags = `record -N -m 2048 -e ${event} -F 4999 --call-graph ${graph}`.split(' ');
  tool('perf', [...flags, '-o', data, '--', ...command]);
  console.log(` ${title}, ${Math.round(statSync(data).size / 1e6)} MB`);
  return { data, [Symbol.dispose]: () => rmSync(data) };
}

function print(results) {
  for (const [name, { text, wall }] of Object.entries(results))
    console.log(`  ${name}: ${text}, ${wall.toFixed(2)} s of wall time`);
}

/** The floor is to start Node, and to read the file once. */
async function besideSamply(data, runs) {
  const [node, read, cold, warm, samply] = measure(
    [
      [SYSTEM_NODE, '-e', '0'],
      ['dd', `if=${data}`, 'of=/dev/null', 'bs=256K'],
      ...coldAndWarm([...foldedReport(data), '--no-inline']),
      [SAMPLY, 'import', '-s', '-o', scratchPath('out.json.gz'), data],
    ],
    { runs },
  );
  console.log(`  ${(await json('health', data)).samples} samples`);
  print({ 'ours, cache empty': cold, 'ours, cache warm': warm, 'samply import': samply });
  const share = ({ seconds }) => seconds / samply.seconds;
  const floor = node.seconds + read.seconds;
  console.log(
    `  the floor: ${floor.toFixed(3)} s, or ${share({ seconds: floor }).toFixed(2)} of samply's`,
  );
  return { cold, warm, samply, share };
}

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
}

async function python(event = 'cpu-clock:u') {
  // With no shell in between: after an exec, perf's own stacks lose their outer frames.
  using file = recorded(`CPython, ${event}`, busyPython(10), { event });
  await checkStacks(file.data);
  const { cold, warm, share } = await besideSamply(file.data, 9);
  target("share of samply's CPU time, cache empty", share(cold), { atMost: 1 });
  target("share of samply's CPU time, cache warm", share(warm), { atMost: 0.5 });
  const script = ['perf', 'script', '-i', file.data];
  const [inlined, perfInlined, perf] = measure(
    [coldAndWarm(foldedReport(file.data))[0], script, [...script, '--no-inline']],
    { runs: 3 },
  );
  print({
    'ours, with inlined frames': inlined,
    'perf script': perfInlined,
    'perf script --no-inline': perf,
  });
  const speed = perfInlined.seconds / inlined.seconds;
  target("with inlined frames, times perf's speed", speed, { atLeast: 10 });
}

async function kernel() {
  if (isRoot) await python('cpu-clock');
  else console.log(' with kernel samples: skipped: needs root');
}

async function clang() {
  if (lacking('clang++')) return;
  const source = scratchPath('match.cc');
  const text = 'bool f(const char* s) { return std::regex_match(s, std::regex("a+")); }';
  writeFileSync(source, `#include <regex>\n${text}\n`);
  const loop = 'for turn in 1 2 3 4 5 6; do clang++ -O2 -c -o /dev/null "$0"; done';
  using file = recorded('clang++', ['sh', '-c', loop, source], { graph: 'dwarf,16384' });
  const { warm, samply, share } = await besideSamply(file.data, 5);
  target("share of samply's CPU time, cache warm", share(warm), { atMost: 0.7 });
  target("share of samply's memory", warm.megabytes / samply.megabytes, { atMost: 1 });
}

async function graph() {
  using file = recorded('stacks that are all different', [callGraphProgram(), '10']);
  const { cold, share } = await besideSamply(file.data, 3);
  target("share of samply's CPU time, cache empty", share(cold), { atMost: 0.25 });
  target('memory', cold.megabytes, { atMost: 250, unit: ' MB' });
}

async function chains() {
  const go = findGo('current');
  if (!go) return console.log(' Go, by frame pointers: skipped: needs the current Go');
  const build = ['env', `GOCACHE=${scratchFolder()}`, 'GOFLAGS=', go, 'build', 'go/types'];
  using file = recorded("Go's compiler, by frame pointers", build, { graph: 'fp' });
  const { warm, share } = await besideSamply(file.data, 5);
  target("share of samply's CPU time, cache warm", share(warm), { atMost: 1 });
}

function start() {
  const [node, ours] = measure(
    [
      [SYSTEM_NODE, '-e', '0'],
      [...UNSPOOL_COMMAND, '--version'],
    ],
    { runs: 31 },
  );
  console.log(` --version: ours ${ours.text}; node -e 0 ${node.text}`);
  target("times Node's own start", ours.seconds / node.seconds, { atMost: 2 });
}

const PARTS = { start, python, kernel, clang, graph, chains };

export default async function report(parts) {
  if (lacking('perf')) return;
  if (!existsSync(SAMPLY)) return console.log('  skipped: needs samply');
  for (const part of parts.length > 0 ? parts : Object.keys(PARTS)) await PARTS[part]();
}
