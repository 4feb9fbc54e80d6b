import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startUnspool } from '../support/cli.ts';
import { repeated } from '../support/containers.ts';
import { scratchFolder, until } from '../support/machine.ts';
import { fileOf } from '../support/profiles.ts';

test('Ctrl-C ends `serve` while it is still importing a profile', async () => {
  const text = repeated('a;b 1\n', 8_000_000);
  const env = { ...process.env, XDG_CONFIG_HOME: scratchFolder() };
  const { child, done } = startUnspool(['serve', fileOf(text)], { env });
  const bytesRead = () =>
    Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${child.pid}/io`, 'utf8'))[1]);
  await until(() => bytesRead() > text.length, 'the reading of the file');
  child.kill('SIGINT');
  // It prints its address once the profile is open.
  expect(await done).toMatchObject({ status: 0, stdout: '', stderr: '' });
});
