import { Capture } from '../../engine/capture/capture.ts';
import {
  explainImported,
  type ImportedExplanation,
} from '../../engine/profile/import/explain-sample.ts';
import { counted, printable } from '../../engine/support/text.ts';
import type { Symbolization } from '../../engine/symbols/location.ts';
import {
  explainSample,
  type Explanation,
  type FrameExplanation,
} from '../../engine/unwind/explain.ts';
import { Sites } from '../../engine/unwind/sites.ts';
import type { Step } from '../../engine/unwind/trace.ts';
import type { JsonFlag } from '../arguments.ts';
import { withInput, type InputFlags } from '../load-profile.ts';
import { warn, withOutput, type Output } from '../output.ts';

interface Flags extends InputFlags, JsonFlag {
  sample: number;
}

const INDENT = '    ';

function stepCells({ target, arithmetic, operations, reads, value, note }: Step): string[] {
  const program = `(${operations.map(({ operation }) => operation).join('; ')})`;
  const worked = arithmetic.replace('expression', program);
  const read = arithmetic === '[expression]' && reads.at(-1);
  const result = `${worked}${read ? ` = [${read.address}]` : ''} = ${value ?? 'unknown'}`;
  return [target, `= ${result}${note ? `  ${note}` : ''}`];
}

function namingLines(names: Symbolization): string[] {
  const { mapping, segment, frames, nameSource, nameFile, aliases } = names;
  const lines = [
    mapping && `mapping ${mapping.start}..${mapping.end} from file offset ${mapping.offset}`,
    segment &&
      `load segment at offset ${segment.offset}${segment.inferred ? ' (inferred)' : ''}, address ${segment.address}; bias ${names.bias}`,
    nameSource
      ? `named by ${nameSource}${nameFile ? ` in ${nameFile}` : ''}`
      : 'no name; `unspool modules` says where one was sought',
    aliases.length > 0 && `also called ${aliases.join(', ')}`,
    ...frames.map(({ function: name, file, line }, depth) => {
      const role = depth < frames.length - 1 ? `inlined ${name ?? '??'} ` : '';
      return file === null ? role.trim() : `${role}at ${file}:${line ?? '?'}`;
    }),
  ];
  return lines.filter((line): line is string => Boolean(line));
}

function printFrame(output: Output, frame: FrameExplanation, depth: number): void {
  const say = (text: string): void => output.line(INDENT + printable(text));
  const method = `${frame.method ?? 'no rule'}${frame.guess ? ', a guess' : ''}`;
  output.line(printable(`#${depth}  ${frame.name}  [${method}]`));
  say(`runtime address ${frame.address}; ELF address ${frame.elfAddress} in ${frame.path}`);
  namingLines(frame.symbolization).forEach(say);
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
  const { omittedFrames } = explanation;
  if (omittedFrames > 0) output.line(`… and ${counted(omittedFrames, 'more frame')}.`);
  output.line(
    printable(`${stop.complete ? 'Complete' : 'Stopped'} [${stop.code}]: ${stop.message}`),
  );
  if (stop.remedy) output.line(`Remedy: ${stop.remedy}`);
}

function printImported(output: Output, { sample, frames }: ImportedExplanation): void {
  const facts = [
    ...sample.values.map(({ name, value, unit }) => `${name} ${value} ${unit}`),
    ...sample.labels.map(({ key, value }) => `${key}=${value}`),
  ];
  output.line(printable(`Sample ${sample.index}: ${facts.join(', ')}`));
  output.line('Its own profiler unwound it, and kept no record of how.');
  frames.forEach(({ name, symbolization }, depth) => {
    const { address, elfAddress, path } = symbolization;
    const place = `runtime address ${address}; ELF address ${elfAddress ?? 'unknown'} in ${path}`;
    output.line();
    output.line(printable(`#${depth}  ${name}`));
    for (const line of [...(address ? [place] : []), ...namingLines(symbolization)]) {
      output.line(INDENT + printable(line));
    }
  });
}

export async function run(input: string, flags: Flags): Promise<void> {
  const { result, warnings } = await withInput(input, flags, (opened, name) => {
    if (!(opened instanceof Capture)) {
      const explanation = explainImported(opened, flags.sample, name);
      return { explanation, neededModules: opened.neededModules };
    }
    const sites = new Sites();
    const explanation = explainSample(opened, sites, opened.sampleAt(flags.sample), flags.unwinder);
    return { explanation, neededModules: sites.all.map(({ module }) => module) };
  });
  const { explanation } = result;
  await withOutput(undefined, (output) => {
    if (flags.json) output.json(explanation);
    else if ('stop' in explanation) printExplanation(output, explanation);
    else printImported(output, explanation);
  });
  warn(warnings());
}
