/** Builds and runs the programs of test/subjects, whose call chains are known by construction. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { buildOnce } from './built-once.ts';
import { ROOT, scratchPath, tool } from './machine.ts';

export const NO_FP = '-O2 -fomit-frame-pointer';
export const WITH_FP = '-O2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer';

export function subjectPath(name) {
  return join(ROOT, 'test/subjects', name);
}

/** `sources` and `flags` are separated by spaces. Returns the new binary's path. */
export function compile(sources, flags = NO_FP, compiler = 'gcc') {
  const files = sources.split(' ').map((name) => (name.startsWith('/') ? name : subjectPath(name)));
  const output = scratchPath(basename(files[0], extname(files[0])));
  const includes = files.some((file) => file.endsWith('.s')) ? [`-I${subjectPath('')}`] : [];
  const build = () => tool(compiler, [...includes, ...files, ...flags.split(' '), '-o', output]);
  // A file that is named by its path may have changed, and split DWARF is a second output.
  if (/(^| )\//.test(sources) || /\/|split-dwarf/.test(flags)) build();
  else buildOnce(output, [compiler, sources, flags], build);
  return output;
}

/** Links assembly text into a shared library that has nothing else in it. */
export function assemble(text, flags = '', compiler = 'gcc') {
  const source = scratchPath('handmade.s');
  writeFileSync(source, `${text}\n.section .note.GNU-stack,"",@progbits\n`);
  return compile(source, `-shared -nostdlib ${flags}`.trim(), compiler);
}

/** Starts a program and waits for its first output, with which a subject says that it is running. */
export async function start(program, args = [], options = {}) {
  const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'], ...options });
  const exited = once(child, 'exit');
  const [greeting] = await Promise.race([
    once(child.stdout, 'data'),
    exited.then(([status]) => Promise.reject(new Error(`${program} exited with ${status}`))),
  ]);
  return {
    child,
    pid: child.pid,
    greeting: String(greeting).trim(),
    exited,
    async [Symbol.asyncDispose]() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

/** A symbol's extent, by nm. */
export function extentOf(binary, name) {
  const line = tool('nm', ['-S', binary])
    .split('\n')
    .find((each) => each.endsWith(` ${name}`));
  const [start, size] = line
    .split(' ')
    .slice(0, 2)
    .map((digits) => parseInt(digits, 16));
  return { start, end: start + size };
}

export function debugFileOf(program, name = 'debug') {
  const path = scratchPath(name);
  tool('objcopy', ['--only-keep-debug', program, path]);
  return path;
}
