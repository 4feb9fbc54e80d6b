/** A sample's explanation as lines of text, in which every name is printable. */
import type { Symbolization } from '../process/modules/location.ts';
import type { FieldRead } from '../process/runtime/structures.ts';
import { counted, printable, tableLines } from '../support/text.ts';
import type { Step } from '../unwind/trace.ts';
import type { Explanation, FrameExplanation } from './explain.ts';
import { readOrigin } from './languages/read-origin.ts';
import { wallSentence } from './wall-sentence.ts';

export const INDENT = '    ';

function stepCells({ target, arithmetic, operations, reads, value, note }: Step): string[] {
  const program = `(${operations.map(({ operation }) => operation).join('; ')})`;
  const worked = arithmetic.replace('expression', program);
  const read = arithmetic === '[expression]' && reads.at(-1);
  const result = `${worked}${read ? ` = [${read.address}]` : ''} = ${value ?? 'unknown'}`;
  return [target, `= ${result}${note ? `  ${note}` : ''}`];
}

export function namingLines(names: Symbolization): string[] {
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

function readCells(read: FieldRead): string[] {
  return [read.field, `[${read.address}] = ${read.value}`, readOrigin(read)];
}

function* frameLines(frame: FrameExplanation, depth: number): Generator<string> {
  const say = (text: string): string => INDENT + printable(text);
  const method = `${frame.method ?? 'no rule'}${frame.guess ? ', a guess' : ''}`;
  yield printable(`#${depth}  ${frame.name}  [${method}]`);
  const { row, runtime } = frame;
  if (runtime === undefined)
    yield say(`runtime address ${frame.address}; ELF address ${frame.elfAddress} in ${frame.path}`);
  else if (runtime.standsFor)
    yield say(`runtime address ${frame.address}, in ${runtime.standsFor}`);
  yield* namingLines(frame.symbolization).map(say);
  if (runtime) {
    yield say(`${runtime.language} ${runtime.version}: ${runtime.reason}`);
    yield* tableLines('lll', runtime.reads.map(readCells), INDENT);
  }
  if (runtime?.standsFor !== null) yield say(frame.decision);
  if (row) {
    const record = row.record ? `  (record at offset ${row.record.offset})` : '';
    yield say(`row ${row.start}..${row.end}: cfa ${row.cfa}, ra ${row.ra}, fp ${row.fp}${record}`);
  }
  yield* tableLines('ll', frame.steps.map(stepCells), INDENT);
  if (frame.warning) yield say(`Warning: ${frame.warning}`);
  yield '';
}

export function* explanationLines(explanation: Explanation): Generator<string> {
  const { sample, stop, kernelFrames, omittedFrames } = explanation;
  const where = `thread ${sample.tid} (${printable(sample.thread)}) of process ${sample.pid}`;
  yield `Sample ${sample.index} at ${sample.time.toFixed(6)} s: ${where}, in ${sample.mode} mode`;
  if (sample.wall) yield wallSentence(sample.wall);
  yield `${counted(sample.stackBytes, 'byte')} of stack; unwinder: ${explanation.unwinder}`;
  yield '';
  if (kernelFrames.length > 0) {
    yield 'Kernel frames, as the kernel gave them:';
    yield* tableLines(
      'll',
      kernelFrames.map(({ address, name }) => [address, name]),
      INDENT,
    );
    yield '';
  }
  for (const [depth, frame] of explanation.frames.entries()) yield* frameLines(frame, depth);
  if (omittedFrames > 0) yield `… and ${counted(omittedFrames, 'more frame')}.`;
  yield printable(`${stop.complete ? 'Complete' : 'Stopped'} [${stop.code}]: ${stop.message}`);
  const { gap } = explanation;
  if (gap)
    yield printable(`${gap.language}'s frames are not all here [${gap.code}]: ${gap.message}`);
  if (stop.remedy) yield printable(`Remedy: ${stop.remedy}`);
}
