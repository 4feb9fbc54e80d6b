/** Installs the last commit outside the checkout, in each way that the README offers. */
import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { SYSTEM_NODE } from '../support/cli.ts';
import { expectExamplesToRun, expectExamplesToTypeCheck } from '../support/library-examples.ts';
import { ROOT, scratchFolder, tool } from '../support/machine.ts';
import { expectToWork } from './works.ts';

const MINUTES = 60_000;

/** Without the checkout's Node and tools, and the settings that `npm run` hands down. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache))/.test(name)),
  ),
  PATH: [
    dirname(SYSTEM_NODE),
    ...process.env.PATH.split(':').filter((folder) => !folder.includes('node_modules')),
  ].join(':'),
};

let tarball;
beforeAll(() => {
  const folder = scratchFolder();
  // With nothing installed in it, and on the system's Node.
  const clone = join(folder, 'clone');
  tool('git', ['clone', '--quiet', ROOT, clone]);
  const name = tool('npm', ['pack', '--silent', '--pack-destination', folder], { cwd: clone, env });
  tarball = join(folder, name.trim());
}, 10 * MINUTES);

async function expectInstalled(command) {
  const script = realpathSync(command);
  expect(script.startsWith(ROOT)).toBe(false);
  const hasLoader = (root) => existsSync(join(root, 'dist/native/unspool-bpf'));
  expect(hasLoader(join(script, '../../..'))).toBe(hasLoader(ROOT));
  await expectToWork(command);
}

test.for([
  ['the tarball', () => tarball],
  ['a git URL', () => `git+file://${ROOT}`],
])('%s installs in a project', { timeout: 10 * MINUTES }, async ([, source], context) => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'package.json'), '{}');
  tool('npm', ['install', source()], { cwd, env });
  await expectInstalled(join(cwd, 'node_modules/.bin/unspool'));
  expectExamplesToRun(context, cwd);
  expectExamplesToTypeCheck(cwd);
});

test(
  'the tarball installs globally, under a path with a space',
  { timeout: 5 * MINUTES },
  async () => {
    const prefix = join(scratchFolder(), 'my tools');
    tool('npm', ['install', '--global', '--prefix', prefix, tarball], {
      cwd: scratchFolder(),
      env,
    });
    await expectInstalled(join(prefix, 'bin/unspool'));
  },
);
