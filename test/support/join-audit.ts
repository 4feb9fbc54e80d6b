/** Checks joins against stacks that are known whole, by cutting copies that were large enough. */
import { Capture } from '../../electron/engine/process/capture.ts';
import { CaptureWriter } from '../../electron/engine/process/file/writer.ts';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { SampleWalk } from '../../electron/engine/replay/sample-walk.ts';
import { OutputFile } from '../../electron/engine/support/output-file.ts';
import { isComplete } from '../../electron/engine/unwind/stop-reasons.ts';
import { open } from './imports.ts';
import { scratchPath } from './machine.ts';

export function withSmallerCopies(path, stackBytes, keepsReads) {
  const [capture, smaller] = [new Capture(path), new OutputFile(scratchPath('cut.unspool'))];
  const writer = new CaptureWriter(smaller, { ...capture.start, stackBytes });
  for (const event of [...capture.history].slice(1))
    if (event.type !== 'end') writer.addEvent(event);
  const stream = capture.samples();
  for (let index = 0; index < capture.sampleCount; index++) {
    const sample = stream.at(index);
    const laterRead = keepsReads && sample.stackLength > stackBytes ? sample.laterRead : null;
    writer.addSample({
      ...sample,
      stackLength: Math.min(stackBytes, sample.stackLength),
      laterRead,
    });
  }
  writer.finish(capture.end.time, capture.end.reason);
  smaller.publish();
  for (const each of [smaller, capture]) each.close();
  return smaller.path;
}

/** Calls `visit` with the walk of each sample. */
export function walkAll(path, unwinder, visit) {
  const replay = new Replay(open(path));
  const [walk, stream] = [new SampleWalk(replay, unwinder), replay.capture.samples()];
  try {
    return Array.from({ length: replay.sampleCount }, (_, index) => {
      walk.runOn(stream.at(index));
      return visit(walk, index);
    });
  } finally {
    replay.close();
  }
}

export const isJoined = (walk) => walk.firstJoined < walk.depth && isComplete(walk.stop);
const addressesOf = ({ addresses, depth }) => addresses.subarray(0, depth).join();

/** Of the stacks that the tables find whole in `path`: how many the cut capture cuts, joins, and joins wrongly. */
export function auditJoins(path, cutPath) {
  const truths = walkAll(path, 'dwarf', (walk) => isComplete(walk.stop) && addressesOf(walk));
  const counts = { cut: 0, joined: 0, wrong: 0 };
  walkAll(cutPath, 'auto', (walk, index) => {
    if (!truths[index] || (walk.join === null && !isJoined(walk))) return;
    counts.cut++;
    counts.joined += isJoined(walk);
    counts.wrong += isJoined(walk) && addressesOf(walk) !== truths[index];
  });
  return counts;
}

/** In two-paths.c and left-behind.c, a leaf says what its stack must be. */
const TRUE_STACKS = {
  in_first: /^in_first(,shared)+,work,first_path,main,/,
  in_second: /^in_second(,shared)+,work,second_path,main,/,
  huge: /^huge,true_caller,main,/,
};

export function auditPaths(path) {
  const counts = { cut: 0, joined: 0, wrong: 0 };
  walkAll(path, 'auto', (walk) => {
    const names = walk.frames.slice(0, walk.depth).map(({ name }) => name);
    const truth = TRUE_STACKS[names[0]];
    if (!truth || (walk.join === null && !isJoined(walk))) return;
    counts.cut++;
    counts.joined += isJoined(walk);
    counts.wrong += isJoined(walk) && !truth.test(names.join());
  });
  return counts;
}
