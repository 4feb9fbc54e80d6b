/** Whatever comes out of the loader's pipe gives samples or a typed error. It needs no rights. */
import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RecordType } from '../../../../electron/engine/formats/perf-events/records.ts';
import { AnswerSplitter } from '../../../../electron/engine/record/ebpf/answers.ts';
import { Answer, u32s, u64s } from '../../../../electron/engine/record/ebpf/protocol.ts';
import { unspool } from '../../../support/cli.ts';
import { SCALE, SEED } from '../../../support/fuzzing.ts';
import { damaged, message, transcribe } from '../../../support/loader-pipe.ts';
import { scratchPath } from '../../../support/machine.ts';
import { needSampler } from '../../../support/recording.ts';

function perfRecord(type, misc, ...parts) {
  const body = Buffer.concat([...parts, u32s(7, 7), u64s(1000, 1, 0)]);
  return Buffer.concat([u32s(type, misc + 2 ** 16 * (8 + body.length)), body]);
}

/** As native/bpf/shared.h lays it out: with two chains, a label, a frame, a reading and a copy. */
function sample({ chain = 3, frames = 1, copy = 16 } = {}) {
  return message(
    Answer.sample,
    u64s(2000, 1, 0),
    u32s(7, 7, 0, 2, 1, 1, chain - 1, 16, frames + 1, copy),
    Buffer.alloc(8 * 33 + 8 * chain, 1),
    Buffer.concat([u32s(3, 5), Buffer.from('keyvalue')]),
    ...Array(frames).fill(u64s(0, 0x401000)),
    u64s(0x7ffd0000, 0x401234),
    Buffer.alloc(copy, 2),
  );
}

function page(offset, length = 64) {
  return message(
    Answer.stackPage,
    u64s(2000),
    u32s(0, offset),
    u64s(length),
    Buffer.alloc(length, 3),
  );
}

const SOUND = [
  message(Answer.reply, u32s(0)),
  message(
    Answer.perfRecords,
    perfRecord(RecordType.comm, 1 << 13, u32s(7, 7), Buffer.from('program\0')),
    perfRecord(
      RecordType.mmap2,
      0,
      u32s(7, 7),
      u64s(1, 2, 0, 0, 9, 0, 0),
      Buffer.from('/a/file\0'),
    ),
    perfRecord(RecordType.exit, 0, u32s(7, 6, 7, 6), u64s(1000)),
  ),
  sample(),
  page(16),
  page(8192),
  sample(),
  message(Answer.caughtUp, u64s(3000, 0)),
];

function* answersIn(stream, pieceBytes = Infinity) {
  const splitter = new AnswerSplitter();
  for (let at = 0; at < stream.length; at += pieceBytes) {
    yield* splitter.split(stream.subarray(at, at + pieceBytes));
  }
}

test.for([1, 7, Infinity])('sound answers are read whole, in pieces of %d bytes', (pieceBytes) => {
  expect(transcribe(answersIn(Buffer.concat(SOUND), pieceBytes))).toEqual({ sampleCount: 2 });
});

test.for([
  ['no answer is of kind 3 and 4294967295 bytes', u32s(Answer.sample, 2 ** 32 - 1)],
  ['no answer is of kind 4 and 0 bytes', message(Answer.caughtUp)],
  ['impossible size', message(Answer.perfRecords, Buffer.alloc(64))],
  ['call chains are too long', sample({ chain: 5000, frames: 5000 })],
  ['too many readings', sample({ frames: 40_000 })],
  ['larger than was asked for', sample({ copy: 264 })],
  ['out of place', page(4 << 20)],
  ['out of place', Buffer.concat([page(4096), page(16)])],
])('an answer past a limit is refused: %s', ([problem, stream]) => {
  expect(transcribe(answersIn(stream)).refusal).toContain(problem);
});

test(
  'damaged answers give samples that can be read back, or an error that names the place',
  async () => {
    const outcomes = new Set();
    await fc.assert(
      fc.property(damaged(SOUND), fc.integer({ min: 1, max: 2000 }), (messages, pieceBytes) => {
        const { refusal } = transcribe(answersIn(Buffer.concat(messages), pieceBytes));
        if (refusal) expect(refusal).toMatch(/is damaged at offset 0x/);
        outcomes.add(refusal === undefined);
      }),
      { seed: SEED, numRuns: 500 * SCALE, endOnFailure: true },
    );
    expect(outcomes.size).toBe(2);
  },
  120_000 * SCALE,
);

test('a sudo that prints a notice into the pipe ends the recording with an error', async (context) => {
  await needSampler(context, 'ebpf');
  const sudo = scratchPath('sudo');
  writeFileSync(sudo, '#!/bin/sh\necho Use of this machine is logged.\nread line\n', {
    mode: 0o755,
  });
  const env = {
    ...process.env,
    UNSPOOL_ELEVATE: 'sudo',
    PATH: `${dirname(sudo)}:${process.env.PATH}`,
  };
  const args = ['record', '--backend', 'ebpf', '-o', scratchPath('none'), '--', 'echo', 'ran'];
  expect(await unspool(args, { env })).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining("The eBPF loader's output is damaged at offset 0x0"),
  });
});
