import type { Command } from 'commander';
import { counted, printable } from '../../engine/support/text.ts';
import type { FrameChoice } from '../../library/choices.ts';
import { doubts } from '../../library/profile/caveats.ts';
import { health } from '../../library/profile/health.ts';
import {
  groupThreads,
  threads,
  type ThreadGroup,
  type ThreadGroups,
} from '../../library/profile/threads.ts';
import { withSnapshot } from '../../library/recording/snapshot.ts';
import type { JsonFlag } from '../shared/arguments.ts';
import { warn, withOutput, type Output } from '../shared/output.ts';
import { openProfile, type InputFlags } from '../shared/profile-input.ts';

interface Flags extends InputFlags, JsonFlag {
  pid?: number;
  output?: string;
  frames?: FrameChoice;
}

function printGroup(
  output: Output,
  { heading, waits, verdict, stop, sample, frames }: ThreadGroup,
): void {
  output.line();
  output.line(printable(heading));
  for (const wait of waits) output.line(printable(`    ${wait}`));
  output.table(
    'lll',
    frames.map(({ function: name, module, file, line, inlined, mark = '' }, depth) => [
      `#${depth}`,
      module,
      `${name}${mark}${inlined ? ' (inlined)' : ''}${file ? `  ${file}${line === null ? '' : `:${line}`}` : ''}`,
    ]),
    '    ',
  );
  if (verdict !== 'proven')
    output.line(
      `    This stack is ${verdict}${verdict === 'broken' ? ` [${stop}]` : ''}. It is sample ${sample}.`,
    );
}

function printThreads(output: Output, { count, deadlocks, groups }: ThreadGroups): void {
  output.line(`${counted(count, 'thread')}, in ${counted(groups.length, 'group')}`);
  for (const waits of deadlocks) {
    output.line();
    output.line(`Deadlock of ${counted(waits.length, 'thread')}:`);
    for (const wait of waits) output.line(printable(`    ${wait}`));
  }
  for (const group of groups) printGroup(output, group);
}

async function show(input: string, flags: Flags): Promise<void> {
  const opened = await openProfile(input, flags);
  const list = await threads(opened, flags.unwinder, flags.frames);
  const caveats = doubts(await health(opened, flags.unwinder));
  await withOutput(undefined, (output) =>
    flags.json
      ? output.json({ ...list, warnings: opened.warnings() })
      : printThreads(output, groupThreads(list)),
  );
  warn([...opened.warnings(), ...caveats]);
}

export async function run(input: string | undefined, flags: Flags, self: Command): Promise<void> {
  const { pid, output } = flags;
  if (pid === undefined && input !== undefined && output === undefined) return show(input, flags);
  if (pid === undefined || input !== undefined)
    self.error(
      'error: name either a process, with --pid PID and perhaps -o FILE, or a file to read',
    );
  await withSnapshot(pid, output, (path) => show(path, flags));
}
