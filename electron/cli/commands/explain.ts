import { openCapture } from '../../engine/capture/open-capture.ts';
import { counted, printable } from '../../engine/support/text.ts';
import {
  explainSample,
  type Explanation,
  type FrameExplanation,
} from '../../engine/unwind/explain.ts';
import { Sites } from '../../engine/unwind/sites.ts';
import type { Step } from '../../engine/unwind/trace.ts';
import type { UnwinderName } from '../../engine/unwind/unwinders.ts';
import type { JsonFlag, LookupFlags } from '../arguments.ts';
import { fileSearch } from '../inputs.ts';
import { warn, withOutput, type Output } from '../output.ts';
import { withProgress } from '../progress.ts';

interface Flags extends LookupFlags, JsonFlag {
  sample: number;
  unwinder: UnwinderName;
}

const INDENT = '    ';

function stepCells({ target, arithmetic, operations, reads, value, note }: Step): string[] {
  const program = `(${operations.map(({ operation }) => operation).join('; ')})`;
  const worked = arithmetic.replace('expression', program);
  const read = arithmetic === '[expression]' && reads.at(-1);
  const result = `${worked}${read ? ` = [${read.address}]` : ''} = ${value ?? 'unknown'}`;
  return [target, `= ${result}${note ? `  ${note}` : ''}`];
}

function printFrame(output: Output, frame: FrameExplanation, depth: number): void {
  const say = (text: string): void => output.line(INDENT + printable(text));
  const method = `${frame.method ?? 'no rule'}${frame.guess ? ', a guess' : ''}`;
  output.line(printable(`#${depth}  ${frame.name}  [${method}]`));
  say(`runtime address ${frame.address}; ELF address ${frame.elfAddress} in ${frame.path}`);
  say(frame.decision);
  const { row } = frame;
  if (row) {
    const record = row.record ? `  (record at offset ${row.record.offset})` : '';
    say(`row ${row.start}..${row.end}: cfa ${row.cfa}, ra ${row.ra}, fp ${row.fp}${record}`);
  }
  output.table('ll', frame.steps.map(stepCells), INDENT);
  if (frame.warning) say(`Warning: ${frame.warning}`);
  output.line();
}

function printExplanation(output: Output, explanation: Explanation): void {
  const { sample, stop } = explanation;
  const where = `thread ${sample.tid} (${printable(sample.thread)}) of process ${sample.pid}`;
  output.line(
    `Sample ${sample.index} at ${sample.time.toFixed(6)} s: ${where}, in ${sample.mode} mode`,
  );
  output.line(`${counted(sample.stackBytes, 'byte')} of stack; unwinder: ${explanation.unwinder}`);
  output.line();
  if (explanation.kernelFrames.length > 0) {
    output.line('Kernel frames, as the kernel gave them:');
    output.table(
      'll',
      explanation.kernelFrames.map(({ address, name }) => [address, name]),
      INDENT,
    );
    output.line();
  }
  explanation.frames.forEach((frame, depth) => printFrame(output, frame, depth));
  output.line(
    printable(`${stop.complete ? 'Complete' : 'Stopped'} [${stop.code}]: ${stop.message}`),
  );
  if (stop.remedy) output.line(`Remedy: ${stop.remedy}`);
}

export async function run(input: string, flags: Flags): Promise<void> {
  const capture = await withProgress('Reading', openCapture(input, fileSearch(flags)));
  const explanation = explainSample(
    capture,
    new Sites(),
    capture.sampleAt(flags.sample),
    flags.unwinder,
  );
  await withOutput(undefined, (output) =>
    flags.json ? output.json(explanation) : printExplanation(output, explanation),
  );
  warn(capture.warnings());
}
