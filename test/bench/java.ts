/** Java's stacks: true chains, code that is reused, javac beside Flight Recorder, and the cost. */
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json, recordCommand } from '../support/cli.ts';
import {
  findJdk,
  javaCommand,
  javaFrames,
  JDKS,
  judgeReuse,
  judgeSwaps,
  recordBusy,
} from '../support/java.ts';
import { scratchFolder, scratchPath, tool } from '../support/machine.ts';
import { obstacleTo } from '../support/recording.ts';
import { folded } from '../support/stacks.ts';
import { start } from '../support/subjects.ts';
import { target } from './measure.ts';

const percent = (part, whole) => (100 * part) / whole;
const chosen = (variable, usual) => process.env[variable]?.split(':') ?? usual;

async function* eachWay(backends = chosen('UNSPOOL_BENCH_SAMPLERS', ['perf', 'ebpf', 'ptrace'])) {
  for (const release of chosen('UNSPOOL_TEST_JDK', JDKS)) {
    const jdk = findJdk(release);
    const version = jdk && tool(join(jdk, 'bin/java'), ['--version']).split(' ')[1];
    for (const backend of backends) {
      const obstacle = jdk ? await obstacleTo(backend) : `needs the ${release} JDK`;
      if (obstacle) console.log(`  ${backend}: skipped: ${obstacle}`);
      else yield { jdk, backend, title: `${version}, ${backend}` };
    }
  }
}

function report(title, tally, leastTrue) {
  console.log(` ${title}: ${tally.all} samples`);
  const share = percent(tally.true, tally.all);
  if (leastTrue) target('true chains', share, { atLeast: leastTrue, unit: '%' });
  else console.log(`  true chains: ${share.toFixed(1)}%`);
  target('chains that never ran', percent(tally.false, tally.all), { atMost: 0.1, unit: '%' });
  for (const line of tally.examples.slice(0, 3)) console.log(`    such as …${line.slice(-200)}`);
}

/** Launched, so that the interpreter, both compilers and the changes between them are sampled. */
async function chains() {
  for await (const { jdk, backend, title } of eachWay()) {
    const command = javaCommand(jdk, 'Swaps', { args: [300_000] });
    const capture = await recordCommand(command, ['--backend', backend, '-F', 999]);
    report(title, judgeSwaps((await folded(capture)).stacks), 99);
  }
}

async function reuse() {
  for await (const { jdk, title } of eachWay(['perf'])) {
    for (const milliseconds of [500, 20]) {
      const [program, ...args] = javaCommand(jdk, 'Reuse', { args: [milliseconds] });
      await using subject = await start(program, args);
      const tally = judgeReuse(await recordBusy(subject.pid, 4000));
      report(`${title}, a class every ${milliseconds} ms`, tally);
    }
  }
}

/** Every javac compiles the same files: the XML parser of JDK 21. */
function javacCommand(jdk, flags) {
  const [folder, list] = [scratchFolder(), scratchPath('sources')];
  const own = findJdk('21');
  tool(join(jdk, 'bin/jar'), ['xf', join(own, 'lib/src.zip'), 'java.xml'], { cwd: folder });
  const root = join(folder, 'java.xml');
  const names = readdirSync(root, { recursive: true }).filter((name) =>
    /xerces.*\.java$/.test(name),
  );
  writeFileSync(list, names.map((name) => join(root, name)).join('\n'));
  const options = [
    '-nowarn',
    '-Xlint:none',
    '-implicit:none',
    '--patch-module',
    `java.xml=${root}`,
  ];
  const output = ['-d', scratchFolder(), `@${list}`];
  return [join(jdk, 'bin/javac'), ...flags.map((flag) => `-J${flag}`), ...options, ...output];
}

/** Each method's share of the stacks that end in it, and of those that hold it. */
function sharesOf(stacks) {
  const all = stacks.reduce((sum, { samples }) => sum + samples, 0);
  const [own, total] = [new Map(), new Map()];
  const add = (shares, name, samples) =>
    shares.set(name, (shares.get(name) ?? 0) + percent(samples, all));
  for (const { names, samples } of stacks) {
    add(own, names.at(-1), samples);
    for (const name of new Set(names)) add(total, name, samples);
  }
  return { own, total, all };
}

function flightStacks(jdk, recording) {
  const args = ['print', '--events', 'jdk.ExecutionSample', '--stack-depth', '1', recording];
  const tops = tool(join(jdk, 'bin/jfr'), [...args.slice(0, 1), '--json', ...args.slice(1)]);
  return JSON.parse(tops)
    .recording.events.filter(({ values }) => values.sampledThread.javaName === 'main')
    .map(({ values }) => values.stackTrace.frames[0].method)
    .map(({ type, name }) => ({
      names: [`${type.name.replaceAll('/', '.')}.${name}`],
      samples: 1,
    }));
}

async function javac() {
  if (!findJdk('21')) return console.log('  skipped: needs the 21 JDK, for its sources');
  for await (const { jdk, backend, title } of eachWay()) {
    const recording = scratchPath('flight.jfr');
    const settings = `filename=${recording},settings=none,+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=5ms`;
    const command = javacCommand(jdk, [`-XX:StartFlightRecording:${settings}`]);
    const capture = await recordCommand(command, ['--backend', backend, '-F', 249]);
    const { stacks, count } = await folded(capture);
    const java = '_\\[j\\]|\\[unnamed Java|\\[anon\\]|^\\[incomplete\\];\\[';
    const whole = count(`^(?!\\[incomplete)(?!.*\\[unnamed Java).*(${java})`);
    console.log(
      ` ${title}: ${count()} samples, ${count(java)} in Java, ${statSync(capture).size >> 20} MiB`,
    );
    const bounds = { atLeast: 99, unit: '%' };
    target('complete', percent(count('^(?!\\[incomplete)'), count()), bounds);
    target("of Java's, complete with every frame named", percent(whole, count(java)), bounds);

    // Flight Recorder samples a thread only while it runs Java, and not the JVM's own code.
    const inJava = stacks.filter(({ line }) => /javac\.Main\.main.*(_\[j\]|;\[[^;]*)$/.test(line));
    const ours = sharesOf(
      inJava.map(({ line, samples }) => ({ names: javaFrames(line), samples })),
    );
    const theirs = sharesOf(flightStacks(jdk, recording));
    const hottest = ({ own }) =>
      [...own.keys()].sort((a, b) => own.get(b) - own.get(a)).slice(0, 10);
    const gap = (name) => Math.abs((ours.own.get(name) ?? 0) - (theirs.own.get(name) ?? 0));
    const [worst] = [...hottest(ours), ...hottest(theirs)].sort((a, b) => gap(b) - gap(a));
    const shares = [ours, theirs].map(({ own }) => (own.get(worst) ?? 0).toFixed(1));
    const label = `against ${theirs.all} samples of Flight Recorder, the ten hottest differ most in ${worst} (${shares.join('% and ')}%)`;
    target(label, gap(worst), { atMost: 3, unit: ' points' });
  }
}

async function cost() {
  if (!findJdk('21')) return console.log('  skipped: needs the 21 JDK, for its sources');
  for await (const { jdk, backend, title } of eachWay(['ebpf'])) {
    const capture = await recordCommand(javacCommand(jdk, []), ['--backend', backend, '-F', 99]);
    const { samples, nanoseconds } = (await json('health', capture)).ebpf.totals;
    const label = `${title}, javac at 99 Hz, ${(nanoseconds / samples / 1000).toFixed(1)} µs a sample; share of its CPU`;
    target(label, percent((99 * nanoseconds) / samples, 1e9), { atMost: 1, unit: '%' });
  }
}

const PARTS = { chains, reuse, javac, cost };

export default async function java(parts) {
  for (const part of parts.length > 0 ? parts : Object.keys(PARTS)) await PARTS[part]();
}
