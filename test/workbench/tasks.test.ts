import { expect, test } from 'vitest';
import { Tasks } from '../../electron/workbench/tasks.ts';

const AN_HOUR_MS = 3_600_000;

test('a wait for the tasks ends with the last of them, or at its own limit', async () => {
  const tasks = new Tasks();
  await tasks.whenIdle(AN_HOUR_MS);
  const ends = [];
  const running = ['one', 'two'].map((label) =>
    tasks.runner(label, () => new Promise((end) => ends.push(end))),
  );
  const leftThen = tasks.whenIdle(AN_HOUR_MS).then(() => tasks.list());
  ends[0]();
  await running[0];
  await tasks.whenIdle(1);
  expect(tasks.list().map(({ label }) => label)).toEqual(['two']);
  ends[1]();
  expect(await leftThen).toEqual([]);
});
