/** Releases of Node, and what is true of the stacks of test/subjects/alternating.js and churn.js. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { SampleWalk } from '../../electron/engine/replay/sample-walk.ts';
import { isComplete } from '../../electron/engine/unwind/stop-reasons.ts';
import { SYSTEM_NODE } from './cli.ts';
import { open } from './imports.ts';
import { TOOLCHAINS } from './toolchains.ts';

/** The two that build/setup.sh installs have V8 in libnode.so. */
export const NODES = ['system', '22', 'project', 'current'];

/** One of those, or a path. */
export function findNode(release) {
  if (release.startsWith('/')) return release;
  if (release === 'system' || release === 'project')
    return release === 'system' ? SYSTEM_NODE : process.execPath;
  const prefix = join(TOOLCHAINS, `node-${release}`);
  return existsSync(join(prefix, 'installed')) ? join(prefix, 'bin/node') : undefined;
}

export function needNode(context, release) {
  return findNode(release) ?? context.skip(`needs the ${release} Node`);
}

/** The samples that have JavaScript or should, each with its JavaScript frames, root first. */
export function javaScriptStacks(path) {
  using capture = open(path);
  const walk = new SampleWalk(new Replay(capture), 'auto');
  return Array.from({ length: capture.sampleCount }, (_, index) => {
    const sample = capture.sampleAt(index);
    const { pid, tid, time } = sample;
    walk.runOn(sample);
    const native = walk.frames.slice(0, walk.depth);
    const framesFrom = (first) =>
      walk.woven.frames
        .filter(({ site, native }) => site.module.kind === 'script' && native >= first)
        .flatMap(({ site }) => site.module.framesAt(site.address))
        .reverse();
    const frames = framesFrom(0);
    // What is left to a profiler that follows frame pointers out of a builtin that has no frame.
    const isSkipped =
      walk.depth > 1 &&
      native[1].module.kind === 'anonymous' &&
      walk.framePointers[0] === walk.framePointers[1];
    const framed = framesFrom(isSkipped ? 2 : 0);
    const isV8s = ({ module, name }) => module.kind === 'anonymous' || name.startsWith('Builtins_');
    if (frames.length === 0 && !native.some(isV8s)) return [];
    const isWhole = isComplete(walk.stop);
    const names = native.map(({ name }) => name);
    return { index, pid, tid, time, frames, framed, names, isWhole, gap: walk.woven.gap };
  }).flat();
}

/** Each function's caller, and the line of that call. */
export const CALLS = new Map(
  Object.entries({
    rounds: ['main', 68],
    red: ['rounds', 62],
    redMiddle: ['red', 16],
    redLeaf: ['redMiddle', 12],
    blue: ['rounds', 62],
    blueMiddle: ['blue', 35],
    blueLeaf: ['blueMiddle', 31],
    Point: ['blueMiddle', 31],
    green: ['rounds', 62],
    greenEach: ['green', 43],
    greenLeaf: ['greenEach', 44],
    yellow: ['rounds', 62],
    yellowSteps: ['yellow', 57],
  }),
);

function tallied(stacks, isWrong) {
  const tally = { all: stacks.length, true: 0, false: 0, unfinished: 0, examples: [] };
  for (const stack of stacks) {
    const isUnfinished = !stack.isWhole || stack.gap !== undefined;
    const verdict = isWrong(stack) ? 'false' : isUnfinished ? 'unfinished' : 'true';
    tally[verdict]++;
    if (verdict !== 'false') continue;
    const chain = stack.frames.map((frame) => `${frame.function}:${frame.line}`).join(';');
    tally.examples.push(`sample ${stack.index}: ${chain};${stack.names[0]}`);
  }
  return tally;
}

const isUnnamed = (frame) => frame?.function.startsWith('[unnamed');

/** A chain is false if a function has another caller, or is called from another line. */
export function judgeAlternating(stacks) {
  return tallied(stacks, ({ frames, isWhole, gap }) =>
    frames.some((frame, at) => {
      const [caller, line] = CALLS.get(frame.function) ?? [];
      const outer = frames[at - 1];
      const isUnsaid = isUnnamed(outer) || (!outer && !isWhole) || /inlined/.test(gap?.message);
      return caller && !isUnsaid && (outer?.function !== caller || outer.line !== line);
    }),
  );
}

/** In churn.js, `outerN` calls `innerN`, `even` or `odd` calls it by N, and N only grows. */
export function judgeChurn(all) {
  const numbersIn = ({ frames }) =>
    frames.flatMap((frame) => /^(?:outer|inner)(\d+)$/.exec(frame.function)?.[1] ?? []).map(Number);
  const stacks = all.filter((stack) => numbersIn(stack).length > 0 || stack.frames.some(isUnnamed));
  const tally = tallied(stacks, (stack) => {
    const numbers = numbersIn(stack);
    const at = stacks.indexOf(stack);
    const later = stacks.slice(at + 1, at + 4).flatMap(numbersIn);
    const has = (name) => stack.frames.some((frame) => frame.function === name);
    return numbers.some(
      (number) =>
        number !== numbers[0] ||
        has(number % 2 ? 'even' : 'odd') ||
        later.some((each) => each < number),
    );
  });
  return { ...tally, functions: new Set(stacks.flatMap(numbersIn)).size };
}
