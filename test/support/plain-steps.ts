/** A walk with a trace takes every step through the stepper; one without must end up the same. */
import { createWalk } from '../../electron/engine/unwind/create-walk.ts';
import { describeStop } from '../../electron/engine/unwind/describe-stop.ts';
import { Trace } from '../../electron/engine/unwind/trace.ts';

function outcome(walk) {
  const { depth, machine } = walk;
  const columns = [walk.slots, walk.basis, walk.framePointers, walk.stackPointers];
  return JSON.stringify([
    walk.frames.slice(0, depth).map(({ id }) => id),
    ...columns.map((column) => column.subarray(0, depth).join()),
    [walk.hasGuess, walk.sharedWithEbpf],
    walk.stop === 'root' || [machine.known, machine.registers.join()],
    describeStop(walk),
  ]);
}

/** Returns a function that throws if the two walks differ on a sample. */
export function tracedWalkCheck(capture, sites, unwinder) {
  const [quick, traced] = [0, 1].map(() => createWalk(unwinder, capture, sites));
  return (sample) => {
    quick.run(sample);
    traced.run(sample, new Trace(traced.machine));
    const [got, wanted] = [outcome(quick), outcome(traced)];
    if (got !== wanted) throw new Error(`Sample ${sample.index}: ${got}, but traced ${wanted}`);
    return quick;
  };
}
