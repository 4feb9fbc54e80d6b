import { hex, parseAddress, type ElfAddress } from '../../engine/binary/addresses.ts';
import { errorText, UserError } from '../../engine/support/errors.ts';
import { printable } from '../../engine/support/text.ts';
import { SourceFrames, type SourceFrame } from '../../engine/symbols/source-frames.ts';
import type { JsonFlag, LookupFlags } from '../arguments.ts';
import { openBinary } from '../inputs.ts';
import { warn, withOutput, type Output } from '../output.ts';

const LONGEST_LINE = 4096;

/** The lines of standard input, in the batches in which they arrive. */
async function* inputLines(): AsyncGenerator<string[]> {
  let rest = '';
  for await (const text of process.stdin.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = (rest + text).split(/\r?\n/);
    rest = lines.pop() ?? '';
    yield rest.length > LONGEST_LINE ? [...lines, `${rest.slice(0, 40)}…`] : lines;
  }
  yield [rest];
}

function printText(output: Output, address: string, frames: SourceFrame[]): void {
  frames.forEach(({ function: name, file, line }, depth) => {
    const lead = depth === 0 ? address : 'inlined in'.padStart(address.length);
    output.line(
      printable(`${lead}  ${name ?? '??'}${file === null ? '' : `  ${file}:${line ?? '?'}`}`),
    );
  });
}

export async function run(
  path: string,
  given: ElfAddress[],
  flags: LookupFlags & JsonFlag,
): Promise<void> {
  const binary = openBinary(path, flags);
  binary.elf.requireLinked();
  const source = new SourceFrames(binary);
  await withOutput(undefined, async (output) => {
    const answer = (address: ElfAddress): void => {
      const frames = source.at(binary.elf.relative(address));
      if (flags.json) output.json({ address: hex(address), frames });
      else printText(output, hex(address), frames);
    };
    if (given.length > 0) return given.forEach(answer);
    let number = 0;
    for await (const lines of inputLines()) {
      try {
        for (const line of lines) if (++number && line.trim() !== '') answer(parseAddress(line));
      } catch (error) {
        throw error instanceof UserError
          ? new UserError(`Line ${number}:`, errorText(error))
          : error;
      } finally {
        // Whoever writes to us may be waiting for these answers before it asks again.
        output.flush();
      }
    }
  });
  warn([...binary.warnings, ...source.warnings]);
}
