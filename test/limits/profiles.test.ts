/** A profile that is past a limit is refused by that limit's name, within the caps. */
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { packed, repeated } from '../support/containers.ts';
import { fileOf } from '../support/profiles.ts';
import { expectRefusal, MIB, onlyInLongRun, runCapped, SLOW, sparseFile } from './refusal.ts';

const joined = (...parts) => fileOf(Buffer.concat(parts.map((part) => Buffer.from(part))));
const gzippedStacks = (mebibytes) => repeated(gzipSync(repeated('a 1\n', MIB / 4)), mebibytes);

function varint(value) {
  return value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)];
}

function field(number, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([8 * number + 2, ...varint(body.length)]), body]);
}

/** One sample type, the strings '' and 'f', and function 1. */
const pprof = (...fields) =>
  joined(field(1), field(6), field(6, 'f'), field(5, [8, 1, 16, 1]), ...fields);
const locationOf = (frames) => field(4, [8, 1], repeated(field(4, [8, 1]), frames));
const sampleOf = (depth) => field(2, field(1, repeated([1], depth)), [16, 1]);

function chainOfNodes(length) {
  const node = (_, id) => ({ id, callFrame: { functionName: 'f' }, children: [id + 1] });
  return fileOf(JSON.stringify({ nodes: Array.from({ length }, node), samples: [length - 1] }));
}

const HEAP = 'heap profile: 1: 1 [1: 1] @ heapprofile\n';

test.for([
  ['a gzip bomb', () => fileOf(gzippedStacks(100)), 'bytes once unpacked, given its'],
  [
    'a bomb in two layers',
    () => fileOf(gzipSync(gzippedStacks(4000))),
    'bytes once unpacked, given its',
  ],
  [
    'a huge file',
    () => sparseFile('a 1\n'.repeat(99), 2 ** 40),
    '1,073,741,824 bytes for a profile',
  ],
  [
    'an endless line',
    () => sparseFile('a 1\n'.repeat(99), 65 * MIB),
    '67,108,864 bytes in a line',
    SLOW,
  ],
  [
    'a deep folded stack',
    () => joined(repeated('a;', 4 * MIB), ' 1\n'),
    '1,048,576 frames in a stack',
  ],
  [
    'a deep heap stack',
    () => joined(HEAP, '1: 1 [1: 1] @', repeated(' 0', 4 * MIB), '\n'),
    '1,048,576 frames in a stack',
    SLOW,
  ],
  [
    'a deep CPU stack',
    () => sparseFile(packed(...[0, 3, 0, 1, 0, 1, 2 * MIB].map((word) => [8, word])), 17 * MIB),
    '1,048,576 frames in a stack',
  ],
  [
    'variables that multiply',
    () =>
      joined(
        HEAP,
        'MAPPED_LIBRARIES:\na=',
        repeated('x', MIB / 2),
        '\n1-2: ',
        repeated('$a', 9999),
      ),
    'bytes of substituted variables',
  ],
  [
    'huge JSON',
    () => sparseFile(`{"nodes":${' '.repeat(999)}`, 257 * MIB),
    '268,435,456 bytes of JSON',
    SLOW,
  ],
  ['deep JSON', () => joined('{"nodes":', repeated('[', 16 * MIB)), '64 levels of JSON'],
  [
    'too many JSON values',
    () => joined('{"nodes":[', repeated(',', 32 * MIB)),
    '32,000,000 JSON values',
    SLOW,
  ],
  [
    'too many JSON objects',
    () => joined('{"nodes":[', repeated('{},', 8 * MIB)),
    '8,000,000 JSON objects',
    SLOW,
  ],
  [
    'millions of faults in JSON',
    () => joined('{"nodes":[', repeated('0,', 4 * MIB), '0]}'),
    '`nodes` is missing or malformed',
    SLOW,
  ],
  ['a deep .cpuprofile', () => chainOfNodes(9000), '8,192 levels in a tree'],
  ['too many pprof samples', () => pprof(repeated(field(2), 16 * MIB)), '16,000,000 samples', SLOW],
  [
    'too many pprof locations',
    () => pprof(repeated(field(4), 8 * MIB)),
    '8,000,000 locations',
    SLOW,
  ],
  ['too many sample types', () => pprof(repeated(field(1), 999)), '256 sample types'],
  ['a huge pprof entry', () => pprof(sampleOf(5 * MIB)), '4,194,304 bytes in one entry'],
  ['deep inlining in pprof', () => pprof(locationOf(1026)), '1,024 inlined calls'],
  [
    'inlining that multiplies',
    () => pprof(locationOf(1000), sampleOf(100_000)),
    '67,108,864 frames in distinct stacks',
  ],
  [
    'more than the heap holds',
    () => pprof(repeated(field(4), 7 * MIB)),
    'needs more memory than the',
    SLOW,
  ],
])('%s', ([, make, message, pace], context) => {
  if (pace === SLOW) onlyInLongRun(context);
  expectRefusal(['report', make()], message);
});

test('what is just within the limits on depth is read', () => {
  const depthOf = (path) => runCapped('report', path, '--format=folded').stdout.split(';').length;
  expect(depthOf(chainOfNodes(8192))).toBe(8192);
  expect(depthOf(pprof(locationOf(1025), sampleOf(100)))).toBe(102_500);
});

test('a C++ name that doubles with each parameter stays mangled', () => {
  const parameters = [...'0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ'].map((at) => `S_IS${at}_S${at}_E`);
  const folded = (count) => {
    const name = `_Z1f1AIiiE${parameters.slice(0, count).join('')}`;
    const path = joined(
      field(1),
      field(6),
      field(6, name),
      field(5, [8, 1, 16, 1]),
      locationOf(1),
      sampleOf(1),
    );
    return runCapped('report', path, '--format=folded').stdout;
  };
  expect(folded(1)).toBe('f(A<int, int>, A<A<int, int>, A<int, int> >) 1\n');
  expect(folded(36)).toMatch(/^_Z1f1AIiiE\w+ 1\n$/);
});
