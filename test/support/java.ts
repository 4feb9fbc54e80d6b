/** JDKs, the programs of test/subjects/java, and what is true of their stacks. */
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { SampleWalk } from '../../electron/engine/replay/sample-walk.ts';
import { isComplete } from '../../electron/engine/unwind/stop-reasons.ts';
import { open } from './imports.ts';
import { findTool, scratchFolder, tool, until } from './machine.ts';
import { startRecording } from './recording.ts';
import { compile, start, subjectPath } from './subjects.ts';
import { TOOLCHAINS } from './toolchains.ts';

export const JDKS = ['system', '21', 'current'];

/** A JDK's home: the system's, one that build/setup.sh installs, or a path. */
export function findJdk(release) {
  if (release.startsWith('/')) return release;
  if (release === 'system')
    return findTool('javac') && join(realpathSync(findTool('javac')), '../..');
  const prefix = join(TOOLCHAINS, `jdk-${release}`);
  return existsSync(join(prefix, 'installed')) ? join(prefix, 'lib/jvm') : undefined;
}

export function needJdk(context, release) {
  return findJdk(release) ?? context.skip(`needs the ${release} JDK`);
}

let built;

/** Every JDK runs the same classes, which are compiled once. */
function buildSubjects(jdk) {
  const classes = scratchFolder();
  const sources = readdirSync(subjectPath('java')).filter((name) => name.endsWith('.java'));
  const paths = sources.map((name) => subjectPath(`java/${name}`));
  tool(join(jdk, 'bin/javac'), ['--release', '17', '-d', classes, ...paths]);
  const includes = `-I${jdk}/include -I${jdk}/include/linux`;
  return { classes, library: compile('java/swaps.c', `-O2 -shared -fPIC ${includes}`) };
}

/** The command that runs a subject. */
export function javaCommand(jdk, name, { flags = [], args = [] } = {}) {
  const { classes, library } = (built ??= buildSubjects(jdk));
  const all = [...(name === 'Swaps' ? [library] : []), ...args.map(String)];
  const access = name === 'Swaps' ? ['--enable-native-access=ALL-UNNAMED'] : [];
  return [join(jdk, 'bin/java'), ...access, ...flags, '-cp', classes, name, ...all];
}

export function startJava(context, release, name, { env, ...options } = {}) {
  const [program, ...args] = javaCommand(needJdk(context, release), name, options);
  return start(program, args, { env });
}

/** Records until the JVM has used so much CPU time, which gives as many samples on a busy machine. */
export async function recordBusy(pid, milliseconds, flags = []) {
  const used = () => 10 * readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[13];
  const { child, done, capture } = await startRecording(pid, ['--no-keep-binaries', ...flags]);
  const goal = used() + milliseconds;
  await until(() => used() >= goal, 'the JVM to run');
  child.kill('SIGINT');
  await done;
  return capture;
}

/** A folded stack's Java methods, root first. */
export function javaFrames(line) {
  return line.split(';').flatMap((name) => (name.endsWith('_[j]') ? [name.slice(0, -4)] : []));
}

const chain = (kind, ...callees) => [
  ...['Swaps.main', 'Swaps.round', `Swaps$${kind}.applyAsLong`],
  ...callees.map((name) =>
    name.includes('.') || name.startsWith('Java_') ? name : `Swaps.${name}`,
  ),
];
const SWAPS = [
  chain('A', 'a1', 'spinA'),
  chain('B', 'b1', 'b2', 'spinB'),
  chain('C', 'throughC', 'Java_Swaps_throughC', 'fromC', 'spinC'),
  chain('D', ...Array(7).fill('recurse'), 'spinD'),
  ...['Add', 'Multiply', 'Shift'].map((name) => chain('E', `Swaps$${name}.step`)),
].map((names) => `${names.join(';')};`);

/** Of the stacks that have a frame of Swaps or should, how many are true, never ran, or are neither. */
export function judgeSwaps(stacks) {
  const tally = { true: 0, false: 0, unfinished: 0, examples: [] };
  for (const { line, samples } of stacks) {
    const isBroken = line.startsWith('[incomplete]');
    if (!/Swaps|\[unnamed Java/.test(line) && !(isBroken && /\[anon\]|;\[\w/.test(line))) continue;
    // What the JDK's own methods call, as in printing, is not known by construction.
    const own = line.split(/;(?:java|jdk|sun)\./)[0].replaceAll('_[j]', '');
    const names = own.split(';').filter((name) => /^(Swaps[.$]|Java_Swaps)/.test(name));
    const isTrue = SWAPS.some((each) => each.startsWith(`${names.join(';')};`));
    const isInitialiser = names[0] === 'Swaps.<clinit>' || names.length === 0;
    const verdict =
      isBroken || line.includes('[unnamed')
        ? 'unfinished'
        : isTrue || isInitialiser
          ? 'true'
          : 'false';
    tally[verdict] += samples;
    if (verdict !== 'true') tally.examples.push(line);
  }
  const all = tally.true + tally.false + tally.unfinished;
  return { ...tally, all };
}

/** Each sample's frames, root first, in order of time. */
export function wovenLines(path) {
  using capture = open(path);
  const walk = new SampleWalk(new Replay(capture), 'auto');
  return Array.from({ length: capture.sampleCount }, (_, index) => {
    walk.runOn(capture.sampleAt(index));
    const namesOf = ({ site: { module, address, name } }) =>
      module.kind === 'script'
        ? module.framesAt(address).map((each) => each.function + module.mark)
        : name;
    const names = walk.woven.frames.flatMap(namesOf).reverse();
    return [...(isComplete(walk.stop) ? [] : ['[incomplete]']), ...names].join(';');
  });
}

/** The same for a capture of Reuse. A class runs only after those before it. */
export function judgeReuse(capture) {
  const lines = wovenLines(capture);
  const tally = { true: 0, false: 0, unfinished: 0, classes: new Set(), examples: [] };
  const stacks = lines.filter((line) => /;Gen\d+\.(apply|spin)|\[unnamed|^\[incomplete/.test(line));
  const numbersIn = (line) => [...line.matchAll(/;Gen(\d+)\./g)].map(([, digits]) => +digits);
  stacks.forEach((line, at) => {
    const numbers = numbersIn(line);
    const [number] = numbers;
    const later = stacks.slice(at + 1, at + 4).flatMap(numbersIn);
    const isWrong =
      numbers.some((each) => each !== number) ||
      (number !== undefined && line.includes(`Reuse.${number % 2 ? 'even' : 'odd'}_`)) ||
      later.some((each) => each < number);
    const isUnfinished = line.startsWith('[incomplete]') || line.includes('[unnamed');
    tally[isWrong ? 'false' : isUnfinished ? 'unfinished' : 'true']++;
    if (isWrong) tally.examples.push(line);
    else if (number) tally.classes.add(number);
  });
  return { ...tally, all: stacks.length };
}
