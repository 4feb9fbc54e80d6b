/** JavaScript's stacks: true chains, memory that is reused, tsc beside --cpu-prof, and the cost. */
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { json, recordCommand, recordPid } from '../support/cli.ts';
import { findNode, javaScriptStacks, NODES } from '../support/javascript.ts';
import { judgeAlternating, judgeChurn } from '../support/javascript.ts';
import { ROOT, scratchPath, tool } from '../support/machine.ts';
import { obstacleTo } from '../support/recording.ts';
import { start, subjectPath } from '../support/subjects.ts';
import { target } from './measure.ts';

const percent = (part, whole) => (100 * part) / whole;
const chosen = (variable, usual) => process.env[variable]?.split(':') ?? usual;

async function* eachWay(backends = chosen('UNSPOOL_BENCH_SAMPLERS', ['perf', 'ebpf', 'ptrace'])) {
  for (const release of chosen('UNSPOOL_TEST_NODE', NODES)) {
    const node = findNode(release);
    const version = node && tool(node, ['--version']).trim();
    for (const backend of backends) {
      const obstacle = node ? await obstacleTo(backend) : `needs the ${release} Node`;
      if (obstacle) console.log(`  ${backend}: skipped: ${obstacle}`);
      else yield { node, backend, title: `${version}, ${backend}` };
    }
  }
}

function report(title, tally, leastTrue) {
  console.log(` ${title}: ${tally.all} samples`);
  target('true chains', percent(tally.true, tally.all), { atLeast: leastTrue, unit: '%' });
  target('chains that never ran', percent(tally.false, tally.all), { atMost: 0.1, unit: '%' });
  for (const line of tally.examples.slice(0, 3)) console.log(`    such as …${line.slice(-200)}`);
}

/** Launched, so that Node's start, every tier and the changes between them are sampled. */
async function chains() {
  for await (const { node, backend, title } of eachWay()) {
    const command = [node, subjectPath('alternating.js'), 4000];
    const capture = await recordCommand(command, ['--backend', backend]);
    report(title, judgeAlternating(javaScriptStacks(capture)), 99);
  }
}

async function reuse() {
  for await (const { node, title } of eachWay(['perf'])) {
    for (const milliseconds of [500, 150, 20]) {
      await using subject = await start(node, [
        '--expose-gc',
        subjectPath('churn.js'),
        milliseconds,
      ]);
      const tally = judgeChurn(javaScriptStacks(await recordPid(subject.pid, ['-d', 3])));
      report(`${title}, new functions every ${milliseconds} ms`, tally, 0);
    }
  }
}

/** It checks this project's own Node code. */
function tsc(node) {
  const project = scratchPath('tsconfig.json');
  const compilerOptions = { noEmit: true, typeRoots: [join(ROOT, 'node_modules/@types')] };
  const settings = {
    extends: join(ROOT, 'tsconfig.json'),
    compilerOptions,
    include: [join(ROOT, 'electron')],
  };
  writeFileSync(project, JSON.stringify(settings));
  return [node, join(ROOT, 'node_modules/typescript/lib/tsc.js'), '-p', project];
}

function sharesOf(names) {
  const shares = new Map();
  for (const name of names) shares.set(name, (shares.get(name) ?? 0) + percent(1, names.length));
  return shares;
}

/** V8 samples by the wall clock, and so counts Node's waits for files, which use no CPU. */
const isCompilers = (script) => script.includes('typescript/lib');

/** The innermost function that has a script. V8 lists its collector's time apart, with no stack. */
function leavesOf(cpuProfile, isWanted) {
  const { nodes, samples } = JSON.parse(readFileSync(cpuProfile, 'utf8'));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const parents = new Map(nodes.flatMap((node) => (node.children ?? []).map((id) => [id, node])));
  return samples.flatMap((id) => {
    let node = byId.get(id);
    while (node && node.callFrame.url === '') node = parents.get(node.id);
    return node && isWanted(node.callFrame.url) ? node.callFrame.functionName || '(anonymous)' : [];
  });
}

/** The compilers choose differently in each run, so both profilers watch the same one. */
async function ownShares([node, ...args], backend, isWanted) {
  const theirs = scratchPath('v8.cpuprofile');
  const flags = [`--cpu-prof-dir=${dirname(theirs)}`, `--cpu-prof-name=${basename(theirs)}`];
  const command = [node, '--cpu-prof', ...flags, ...args];
  const stacks = javaScriptStacks(await recordCommand(command, ['--backend', backend, '-F', 499]));
  const leavesIn = (key) =>
    stacks
      .filter(({ names }) => !names.some((name) => name.includes('Heap::CollectGarbage')))
      .flatMap((stack) => stack[key].findLast((frame) => !/^\(regular/.test(frame.function)) ?? [])
      .filter(({ file }) => isWanted(file ?? ''))
      .map((frame) => frame.function.replace(/^\((anonymous|top level).*/, '(anonymous)'));
  return [leavesIn('frames'), leavesOf(theirs, isWanted), leavesIn('framed')].map(sharesOf);
}

function widestGap(...both) {
  const hottest = (shares) => [...shares].sort((a, b) => b[1] - a[1]).slice(0, 10);
  const sharesIn = (name) => both.map((shares) => shares.get(name) ?? 0);
  const gap = (name) => Math.abs(sharesIn(name)[0] - sharesIn(name)[1]);
  const [[worst]] = both.flatMap(hottest).sort((a, b) => gap(b[0]) - gap(a[0]));
  const shares = sharesIn(worst).map((share) => `${share.toFixed(1)}%`);
  return { points: gap(worst), where: `${worst} (${shares.join(' and ')})` };
}

/** Shows which of the two is wrong where they differ. */
async function relay() {
  for await (const { node, backend, title } of eachWay(['perf'])) {
    const script = subjectPath('relay.js');
    const command = [node, '--no-turbo-inlining', '--no-maglev', script, 3000];
    const shares = await ownShares(command, backend, (file) => file.endsWith('relay.js'));
    const [ours, theirs] = shares.map((each) => each.get('relay') ?? 0);
    const label = `${title}: a function that only calls another gets ${theirs.toFixed(1)}% from --cpu-prof, and from us`;
    target(label, ours, { atMost: 1, unit: '%' });
  }
}

async function compiler() {
  for await (const { node, backend, title } of eachWay()) {
    const capture = await recordCommand(tsc(node), ['--backend', backend, '-F', 499]);
    const stacks = javaScriptStacks(capture);
    const health = await json('health', capture);
    const named = stacks.filter(({ isWhole, gap }) => isWhole && !gap);
    const size = statSync(capture).size >> 20;
    console.log(
      ` ${title}: ${health.samples} samples, ${stacks.length} in JavaScript, ${size} MiB`,
    );
    target('complete', percent(health.complete, health.samples), { atLeast: 99, unit: '%' });
    console.log(
      `  of JavaScript's, ${percent(named.length, stacks.length).toFixed(2)}% are complete with every frame named`,
    );

    const [ours, theirs, framed] = await ownShares(tsc(node), backend, isCompilers);
    const [plain, alike] = [widestGap(ours, theirs), widestGap(framed, theirs)];
    console.log(
      `  against --cpu-prof, the ten hottest differ by ${plain.points.toFixed(2)} points, in ${plain.where}`,
    );
    console.log(
      `  skipping a frameless builtin's caller as it does, by ${alike.points.toFixed(2)}, in ${alike.where}`,
    );
    target('the lesser', Math.min(plain.points, alike.points), { atMost: 3, unit: ' points' });
  }
}

async function cost() {
  for await (const { node, backend, title } of eachWay(['ebpf'])) {
    const capture = await recordCommand(tsc(node), ['--backend', backend, '-F', 99]);
    const { samples, nanoseconds } = (await json('health', capture)).ebpf.totals;
    const label = `${title}, tsc at 99 Hz, ${(nanoseconds / samples / 1000).toFixed(1)} µs a sample; share of its CPU`;
    target(label, percent((99 * nanoseconds) / samples, 1e9), { atMost: 1, unit: '%' });
  }
}

const PARTS = { chains, reuse, relay, tsc: compiler, cost };

export default async function javascript(parts) {
  for (const part of parts.length > 0 ? parts : Object.keys(PARTS)) await PARTS[part]();
}
