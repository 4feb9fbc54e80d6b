/** The advice for other runtimes that takes too long to follow in a test. */
import { cpSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { followPhpAdvice, sampled } from '../support/advice.ts';
import { scratchFolder, tool } from '../support/machine.ts';
import { subjectPath } from '../support/subjects.ts';
import { installed } from './installed.ts';
import { lacking, target } from './measure.ts';

/** The tests have the distribution's. From 8.4 on, PHP has another JIT. */
async function php() {
  const program = installed('php', 'php');
  if (!program) return;
  const { count } = (await followPhpAdvice(program)).after;
  const version = tool(program, ['-r', 'echo PHP_VERSION;']);
  target(`PHP ${version}, samples that name the hot function`, count('checksum\\$'), {
    atLeast: 20,
  });
}

async function luajit() {
  const source = process.env.UNSPOOL_LUAJIT_SOURCE;
  if (!source) return console.log("  skipped: needs LuaJIT's source in UNSPOOL_LUAJIT_SOURCE");
  if (lacking('luajit', 'make')) return;
  const [script, tree] = [subjectPath('traces.lua'), scratchFolder()];
  const [setting] = /XCFLAGS=\S+/.exec((await sampled('luajit', script)).warnings);
  cpSync(source, tree, { recursive: true });
  tool('make', ['-C', tree, 'clean']);
  tool('make', ['-C', tree, `-j${availableParallelism()}`, setting]);
  const { count } = await sampled(join(tree, 'src/luajit'), script);
  const [named, unnamed] = [count('TRACE_\\d+::.*traces\\.lua:\\d+'), count('\\[anon\\]')];
  target(
    `LuaJIT, named of ${named + unnamed} samples in generated code`,
    (100 * named) / (named + unnamed),
    { atLeast: 95, unit: '%' },
  );
}

const PARTS = { php, luajit };

export default async function advice(parts) {
  for (const part of parts.length > 0 ? parts : Object.keys(PARTS)) await PARTS[part]();
}
