import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { followPhpAdvice, sampled } from '../../support/advice.ts';
import { needTools, scratchFolder, tool } from '../../support/machine.ts';
import { subjectPath } from '../../support/subjects.ts';

test("PHP's advice names its hot function, and is not given again", async (context) => {
  needTools(context, 'php');
  const { before, after } = await followPhpAdvice('php');
  expect(before.count('checksum\\$')).toBe(0);
  expect(after.count('checksum\\$')).toBeGreaterThan(20);
  expect(after.warnings).toMatch(/PHP has named only some .* PCRE/);
  expect(after.warnings).not.toContain('jit_debug');
});

test("Perl's advice leads to a profile of its subroutines", async (context) => {
  needTools(context, 'perl', 'nytprofhtml');
  const [script, cwd] = [subjectPath('tally.pl'), scratchFolder()];
  const { warnings } = await sampled('perl', script);
  const [, flag, viewer] = /runs Perl.* perl (\S+) profiles them, and (\w+)/.exec(warnings);
  tool('perl', [flag, script, '0.2'], { cwd });
  tool(viewer, [], { cwd });
  expect(readFileSync(join(cwd, 'nytprof/index.html'), 'utf8')).toContain('checksum');
});

test("LuaJIT's advice leads to a profile of its interpreted functions", async (context) => {
  needTools(context, 'luajit');
  const script = subjectPath('traces.lua');
  const { warnings } = await sampled('luajit', '-joff', script);
  const [, flag] = /runs LuaJIT.* luajit (-\w+)/.exec(warnings);
  expect(tool('luajit', ['-joff', flag, script, '0.3'])).toMatch(/\d%\s+spills/);
});
