/** Makes a capture with a sample at every instruction, together with each one's true callers. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { CodeKeeper } from '../../electron/engine/record/code-keeper.ts';
import { ImageKeeper } from '../../electron/engine/record/image-keeper.ts';
import { Transcriber } from '../../electron/engine/record/transcriber.ts';
import { finish } from '../../electron/engine/support/work.ts';
import { makeSample, writeCapture } from './captures.ts';
import { parseJsonLines } from './cli.ts';
import { X86 } from './invented-thread.ts';
import { explainAll } from './stacks.ts';
import { compile } from './subjects.ts';

export async function stepThrough(program, unwinder = 'auto', env = {}) {
  const stepper = spawn(compile('stepper.c'), [program], {
    env: { ...process.env, ...env },
    stdio: ['pipe', 'ignore', 'inherit', 'pipe'],
  });
  const [pid, ...steps] = parseJsonLines(await text(stepper.stdio[3]));
  const capture = writeCapture({}, (writer) => {
    const images = new ImageKeeper(writer);
    const code = new CodeKeeper(writer, X86, () => 0, console.error);
    const transcriber = new Transcriber(
      {},
      writer,
      images,
      { watchMap() {} },
      code,
      { noteMapping() {} },
      null,
    );
    finish(transcriber.addSnapshot(pid, 0));
    finish(images.copyRest());
    finish(images.hashRest());
    images.close();
    steps.forEach(({ registers, stack }, time) => {
      const sample = makeSample({ pid, time, registers, stack: Buffer.from(stack, 'hex') });
      code.examine(sample);
      writer.addSample(sample);
    });
    code.close();
  });
  stepper.stdin.end();
  await once(stepper, 'exit');
  return explainAll(capture, unwinder).map((explanation, index) => ({
    ...explanation,
    trueReturns: steps[index].returns,
  }));
}

/** The steps at which the walk is not exactly: here, the true callers up to main, and a root. */
export function wrongSteps(steps) {
  return steps
    .filter(({ frames, stop, trueReturns }) => {
      const walked = frames.slice(1, trueReturns.length + 1).map(({ address }) => address);
      const isExact =
        String(walked) === String(trueReturns) && frames[walked.length].name === 'main';
      return !isExact || !stop.complete;
    })
    .map(({ frames, stop }) => `${frames[0].name} ${frames[0].elfAddress}: ${stop.message}`);
}
