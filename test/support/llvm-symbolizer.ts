/** llvm-symbolizer, as the oracle for lines and inlined frames. */
import { posix } from 'node:path';
import { json, parseJsonLines, succeed } from './cli.ts';
import { tool } from './machine.ts';

/** Addresses spread evenly over `.text`. */
export async function spreadAddresses(binary, count) {
  const { address, size } = (await json('sections', binary)).sections.find(
    ({ name }) => name === '.text',
  );
  const step = Math.max(1, size / count);
  return Array.from(
    { length: Math.floor(size / step) },
    (_, index) => `0x${(+address + Math.floor(index * step)).toString(16)}`,
  );
}

export async function ourFrames(binary, addresses, ...flags) {
  const { stdout, stderr } = await succeed(['symbolize', binary, '--json', ...flags], {
    input: addresses.join('\n'),
  });
  return { answers: parseJsonLines(stdout).map(({ frames }) => frames), stderr };
}

/** Names stay mangled, as demanglers differ in their spacing. */
export function theirFrames(binary, addresses) {
  const output = tool(
    'llvm-symbolizer',
    ['--output-style=JSON', '--no-demangle', '--inlines', `--obj=${binary}`],
    {
      input: addresses.join('\n'),
      env: { ...process.env, DEBUGINFOD_URLS: '' },
    },
  );
  return parseJsonLines(output).map(({ Symbol }) =>
    Symbol.map(({ FunctionName, FileName, Line }) => ({
      function: FunctionName,
      file: FileName,
      line: Line,
    })),
  );
}

/** The last part of a path's directory and its name: tools join relative directories differently. */
export function placeOf({ file, line }) {
  return line ? `${posix.normalize(file).split('/').slice(-2).join('/')}:${line}` : '';
}
