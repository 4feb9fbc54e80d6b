import { expect, test } from 'vitest';
import { Capture } from '../../../electron/engine/process/capture.ts';
import { SpaceCursor } from '../../../electron/engine/process/space-cursor.ts';
import { writeCapture } from '../../support/captures.ts';

const mapping = (pid, time, page, problem) => ({
  type: 'mapping',
  ...{ pid, time, problem, path: problem ?? '//anon', offset: '0x0' },
  ...{ start: `0x${page}000`, end: `0x${page}fff` },
});
const fork = (pid, time) => ({ type: 'fork', time, pid, tid: pid, parentPid: 1, parentTid: 1 });

function opened(events) {
  const capture = new Capture(
    writeCapture({}, (writer) => events.forEach((each) => writer.addEvent(each))),
  );
  capture.close();
  const spaceOf = (pid) => capture.processes.spaceAt(pid, Infinity);
  const pathsOf = (pid, time = Infinity) =>
    new SpaceCursor(spaceOf(pid)).moveTo(time).mappings.map(({ module }) => module.path);
  return { spaceOf, pathsOf, history: capture.history };
}

test('children share what they inherit, and no later mapping reaches a relative', () => {
  const { spaceOf, pathsOf } = opened([
    ...[mapping(1, 1, 1, 'first'), fork(2, 2), fork(3, 3)],
    ...[mapping(2, 4, 1, 'own'), mapping(1, 5, 2, 'later'), fork(4, 6)],
  ]);
  expect(spaceOf(2).inherited).toBe(spaceOf(3).inherited);
  expect([1, 2, 3, 4].map((pid) => pathsOf(pid))).toEqual([
    ['first', 'later'],
    ['own'],
    ['first'],
    ['first', 'later'],
  ]);
  expect(pathsOf(2, 3)).toEqual(['first']);
});

test('generated code that is mapped again is kept once, unless a file has come between', () => {
  const again = (time) => mapping(1, time, 1);
  const { spaceOf, pathsOf } = opened([
    again(1),
    again(2),
    again(3),
    mapping(1, 4, 1, 'file'),
    again(5),
    again(6),
  ]);
  expect(spaceOf(1).history.map(({ time }) => time)).toEqual([1, 4, 5]);
  expect([3, 4, 6].map((time) => pathsOf(1, time))).toEqual([['[anon]'], ['file'], ['[anon]']]);
});

test('a cursor that jumps about a long history sees each moment as it was', () => {
  const [count, pages] = [5000, 97];
  const events = Array.from({ length: count }, (_, time) =>
    mapping(1, time, 1 + (time % pages), `file${time % 13}`),
  );
  const cursor = new SpaceCursor(opened(events).spaceOf(1));
  for (let turn = 0; turn < 300; turn++) {
    const [time, { version }] = [(turn * 1777 + 3) % count, cursor];
    const truth = new Map(events.slice(0, time + 1).map(({ start, path }) => [start, path]));
    const found = cursor.moveTo(time).mappings.map(({ module }) => module.path);
    expect(found).toEqual([...truth.values()]);
    expect(cursor.version).not.toBe(version);
  }
});

test('mappings that are kept once still come back with their own times and processes', () => {
  const events = [mapping(1, 1, 1, 'a'), mapping(2, 2, 1, 'b'), fork(3, 3), mapping(2, 4, 1, 'a')];
  expect([...opened(events).history].slice(1, -1)).toEqual(events);
});
