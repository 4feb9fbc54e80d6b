import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { succeed, SYSTEM_NODE } from '../support/cli.ts';
import { ROOT, scratchFolder, tool } from '../support/machine.ts';

test('saved bytecode is used, and only for the source that it was made from', async () => {
  const home = scratchFolder();
  cpSync(join(ROOT, 'dist/node'), join(home, 'dist/node'), { recursive: true });
  const script = join(home, 'dist/node/unspool.cjs');
  const help = async () => (await succeed(['--help'], { script })).stdout;
  const reword = (path) =>
    writeFileSync(path, readFileSync(path, 'latin1').replace('Shows why', 'Tells why'), 'latin1');

  tool(SYSTEM_NODE, [join(home, 'dist/node/save-bytecode.cjs')]);
  reword(join(home, 'dist/node/command.cjs'));
  expect(await help()).toContain('Tells why');

  // With the copy of the source changed to match, the old words can only come from the bytecode.
  const cache = join(home, 'dist/code-cache');
  reword(join(cache, readdirSync(cache)[0], 'command.cjs'));
  expect(await help()).toContain('Shows why');
});
