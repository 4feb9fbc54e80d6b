/** Runs the examples of docs/library.md in a project that has the package in its node_modules. */
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { SYSTEM_NODE } from './cli.ts';
import { briefly, perfRecord } from './imports.ts';
import { ROOT, tool } from './machine.ts';
import { compile } from './subjects.ts';

/** What each prints, in their order. */
const OUTPUTS = [
  /^\d+ _start > .* > main > outer > spin$[^]*^spin The unwind table marks this frame as the outermost\.$/m,
  /^\d+ samples: The unwind table marks this frame as the outermost\.$/m,
  /^0x[0-9a-f]+ in main: cfa rsp\+8, return address c-8$/m,
  /^[1-9]\d* samples\. Stopped\.$/m,
  /^app running \w+\n0 deadlocks$/m,
];

function writeExamples(project) {
  const page = readFileSync(join(ROOT, 'docs/library.md'), 'utf8');
  return Array.from(page.matchAll(/^```js\n(.*?)^```$/gms), ([, code], index) => {
    const name = `example-${index}.${code.includes('require(') ? 'cjs' : 'mjs'}`;
    writeFileSync(join(project, name), code);
    return name;
  });
}

export function expectExamplesToRun(context, project) {
  const app = join(project, 'app');
  copyFileSync(compile('spin.c'), app);
  // Attaching late leaves out the dynamic loader, whose few samples would be over 1% of so few.
  perfRecord(context, '-F 999 -D 50 --call-graph dwarf', briefly(app), { cwd: project });
  const outputs = writeExamples(project).map((name) => tool(SYSTEM_NODE, [name], { cwd: project }));
  expect(outputs).toEqual(OUTPUTS.map((pattern) => expect.stringMatching(pattern)));
}

/** The compiler must accept the examples, and refuse a wrong call. */
export function expectExamplesToTypeCheck(project) {
  const wrong =
    "import { open } from 'unspool';\n// @ts-expect-error\n(await open('a')).explain('0');\n";
  writeFileSync(join(project, 'wrong.mts'), wrong);
  const flags =
    '--noEmit --strict --allowJs --checkJs --module node16 --target es2022 --types node';
  const types = ['--typeRoots', join(ROOT, 'node_modules/@types')];
  const files = [...writeExamples(project), 'wrong.mts'];
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const args = [tsc, ...flags.split(' '), ...types, ...files];
  expect(tool(process.execPath, args, { cwd: project })).toBe('');
}
