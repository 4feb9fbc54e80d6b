/** Whatever a Python process's memory holds, its frames end in a named gap and never in a crash. */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Capture } from '../../electron/engine/process/capture.ts';
import { GAP_CODES } from '../../electron/engine/process/runtime/faults.ts';
import { explainSample } from '../../electron/engine/replay/explain.ts';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { recordPid } from '../support/cli.ts';
import { SCALE, SEED } from '../support/fuzzing.ts';
import { SWAPPING } from '../support/python-chains.ts';
import { start } from '../support/subjects.ts';
import { needPython } from '../support/toolchains.ts';

const edits = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.constantFrom('byte', 'copy', 'zero')), {
  minLength: 1,
  maxLength: 4,
});

function damage(bytes, [at, other, how]) {
  const word = (index) => 8 * (index % Math.floor(bytes.length / 8));
  if (how === 'byte') bytes[at % bytes.length] = other;
  else if (how === 'zero') bytes.fill(0, word(at), word(at) + 8);
  else bytes.copyWithin(word(at), word(other), word(other) + 8);
}

test.for(['3.10', '3.12', '3.14t'])(
  "damage to what was read of CPython %s costs only Python's frames",
  async (release, context) => {
    await using subject = await start(needPython(context, release), [SWAPPING, 100]);
    const capture = new Capture(await recordPid(subject.pid, ['--backend', 'ptrace', '-F', 200]));
    const nativeOf = ({ frames }) =>
      frames.filter(({ runtime }) => !runtime).map(({ address }) => address);
    const { runtimes } = capture.processes.spaceAt(subject.pid, Infinity);
    const { objectSent } = Object.getPrototypeOf(runtimes[0]);
    const seen = new Set();
    const property = fc.property(
      fc.nat(capture.sampleCount - 1),
      edits,
      fc.boolean(),
      (index, changes, isInObjects) => {
        delete runtimes[0].objectSent;
        const sample = capture.samples().at(index);
        const sound = explainSample(new Replay(capture), sample, 'auto');
        const { values, count } = sample.runtimeWords;
        if (!isInObjects)
          for (const change of changes) damage(new Uint8Array(values.buffer, 0, 8 * count), change);
        else
          runtimes[0].objectSent = (key) => ({
            when: 'instant',
            read(address, length) {
              const view = objectSent.call(runtimes[0], key)?.read(address, length);
              const bytes = view && new Uint8Array(view.buffer, view.byteOffset, length).slice();
              for (const [at, other] of changes)
                if (bytes && (at + address) % 7 === 0) bytes[at % length] = other;
              return bytes && new DataView(bytes.buffer);
            },
          });
        const damaged = explainSample(new Replay(capture), sample, 'auto');
        expect(nativeOf(damaged)).toEqual(nativeOf(sound));
        expect(damaged.frames.length).toBeLessThan(5000);
        seen.add(damaged.gap?.code);
      },
    );
    await fc.assert(property, { numRuns: 120 * SCALE, seed: SEED });
    capture.close();
    expect(GAP_CODES.filter((code) => seen.has(code)).length).toBeGreaterThan(1);
  },
);
