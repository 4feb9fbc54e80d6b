import { expect, test } from 'vitest';
import { Layout } from '../../../electron/engine/process/runtime/layout.ts';
import { CodeCache } from '../../../electron/engine/runtimes/hotspot/code-cache.ts';

const [MAP, NAME, HEAP, SEGMENT] = [0x100, 0x200, 0x1000, 128];
const FIELDS = [
  '_name',
  '_size',
  '_code_offset',
  '_data_offset',
  '_frame_size',
  '_frame_complete_offset',
];
const layout = new Layout({
  values: {
    ...{ heaps: 1, 'heap0.start': HEAP, 'heap0.end': 0x2000, 'heap0.map': MAP },
    ...{ 'heap0.segment': SEGMENT, 'sizeof HeapBlock': 8, 'HeapBlock::Header._used': 4 },
    ...Object.fromEntries(FIELDS.map((name, index) => [`CodeBlob.${name}`, 8 * index])),
  },
});
const within = (segment) => HEAP + segment * SEGMENT + 80;

/** A look at one segment of a heap that holds only a stub of so many segments there, or nothing. */
function look(seen, segment, count, name = '') {
  const bytes = Buffer.alloc(0x2000).fill(0xff, MAP, NAME);
  const start = HEAP + segment * SEGMENT + 8;
  for (let each = 0; each < count; each++) bytes[MAP + segment + each] = each;
  bytes.write(name, NAME);
  bytes[start - 4] = 1;
  const size = count * SEGMENT - 8;
  [NAME, size, 64, size].forEach((value, index) => bytes.writeInt32LE(value, start + 8 * index));
  const read = (at, length) => new DataView(bytes.buffer, bytes.byteOffset + at, length);
  return { seen, time: seen + 1, root: within(segment), read };
}

test('the end of some code does not hide what has taken a part of its memory', () => {
  const looks = [look(10, 0, 8, 'old'), look(20, 4, 2, 'new'), look(30, 0, 0)];
  const cache = new CodeCache({ later: { versionsOf: () => looks } }, layout);
  const namesOf = (segment) =>
    [15, 25, 35].map((time) => cache.at(within(segment), time)?.value.name);
  expect(namesOf(4)).toEqual(['old', 'new', 'new']);
  expect(namesOf(0)).toEqual(['old', undefined, undefined]);
});
