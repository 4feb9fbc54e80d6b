/** The command line's grammar. Each command's code is loaded only when it runs. */
import { Command, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import {
  BACKENDS,
  DEFAULT_FREQUENCY,
  DEFAULT_MAX_STEPS,
  DEFAULT_TABLE_BUDGET,
  EXPORT_FORMATS,
  FRAME_CHOICES,
  HIGHEST_FREQUENCY,
  HIGHEST_MAX_STEPS,
  LARGEST_STACK_COPY,
  LARGEST_TABLE_BUDGET,
  LISTED_SOURCES,
  LONGEST_PERIOD,
  POINTER_WALKS,
} from '../library/choices.ts';
import {
  address,
  addresses,
  collect,
  eventName,
  percentPoints,
  processId,
  seconds,
  unwinderOption,
  wholeNumber,
  withInputOptions,
  withLookupOptions,
  withViewOptions,
} from './shared/arguments.ts';
import { writeToStandardError, writeToStandardOutput } from './shared/output.ts';

type Action = Parameters<Command['action']>[0];

function loading(load: () => Promise<{ run: Action }>): Action {
  return async function (...args) {
    await (await load()).run.apply(this, args);
  };
}

/** An option of `deltas` that does something other than list rows. */
function mode(flags: string, description: string, ...excluded: string[]): Option {
  return new Option(flags, description).conflicts(['at', ...excluded]);
}

function framesOption(): Option {
  return new Option(
    '--frames <which>',
    "native: without those of Python, Java and JavaScript; language: without their runtimes' own (default: all)",
  ).choices(FRAME_CHOICES);
}

export function createProgram(): Command {
  const program = new Command('unspool')
    .description('Shows why each stack trace is what it is. With no command, opens the workbench.')
    .version(manifest.version)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => writeToStandardOutput(Buffer.from(text)),
      writeErr: writeToStandardError,
    })
    .helpCommand(true)
    .showHelpAfterError('(--help lists what is allowed)')
    .enablePositionalOptions();
  const inspecting = (name: string, description: string): Command =>
    withLookupOptions(program.command(name).description(description)).option(
      '--json',
      'print JSON',
    );
  const opening = (command: Command): Command =>
    withLookupOptions(command)
      .argument('[files...]', 'a capture, a profile or a URL, and binaries')
      .option('--pid <pid>', 'attach to this process at once', processId);

  opening(program).action(loading(() => import('./commands/launch.ts')));

  opening(program.command('serve').description('serve the workbench to a browser on 127.0.0.1'))
    .option('--port <number>', 'the port; 0 picks a free one', wholeNumber(0, 65535), 0)
    .action(loading(() => import('./commands/serve.ts')));

  program
    .command('record')
    .description('sample a process, or a command, with all its threads and children')
    .usage('(--pid PID | -- COMMAND...) -o FILE [options]')
    .argument('[command...]', 'a command to launch')
    .passThroughOptions()
    .option('--pid <pid>', 'a running process', processId)
    .requiredOption('-o, --output <file>', 'the capture to write')
    .option(
      '-F, --frequency <hz>',
      'samples a second',
      wholeNumber(1, HIGHEST_FREQUENCY),
      DEFAULT_FREQUENCY,
    )
    .option('-d, --duration <seconds>', 'stop after this long', seconds)
    .addOption(new Option('--backend <name>', 'the sampler').choices(BACKENDS).default('perf'))
    .option('--wall', 'sample threads whether they run or wait')
    .option('-e, --event <name>', 'sample on this, such as page-faults, and not on time', eventName)
    .option(
      '-c, --period <count>',
      'with -e: take a sample once in this many',
      wholeNumber(1, LONGEST_PERIOD),
    )
    .option(
      '--stack-size <bytes>',
      'copy only this much of each stack (default: all that can be had)',
      wholeNumber(8, LARGEST_STACK_COPY),
    )
    .option(
      '--table-budget <mib>',
      `ebpf: kernel memory for tables (default: ${DEFAULT_TABLE_BUDGET})`,
      wholeNumber(0, LARGEST_TABLE_BUDGET),
    )
    .option('--audit', "ebpf: copy every stack too, so that the kernel's walk can be checked")
    .option('--no-kernel', 'sample only while user code runs')
    .option('--no-keep-binaries', 'copy no binaries: the capture then needs them unchanged')
    .option('--terminate', 'send SIGTERM to a launched command that outlives the recording')
    .action(loading(() => import('./commands/record.ts')));

  // The workbench runs this through sudo or pkexec.
  program
    .command('record-piped', { hidden: true })
    .requiredOption('--pid <pid>', 'a running process', processId)
    .action(loading(() => import('./commands/record-piped.ts')));

  inspecting('stacks', "print every thread's stack now, with who waits for whom")
    .usage('(--pid PID [-o FILE] | INPUT) [options]')
    .argument('[input]', 'a core, or a snapshot that -o has saved')
    .option('--pid <pid>', 'a running process', processId)
    .option('-o, --output <file>', 'keep the snapshot as a capture')
    .addOption(unwinderOption())
    .addOption(framesOption())
    .action(loading(() => import('./commands/stacks.ts')));

  withViewOptions(inspecting('report', 'print or export the profile of a capture or of any import'))
    .addOption(
      new Option('--format <name>', 'the form')
        .choices(['top', ...EXPORT_FORMATS, 'capture'])
        .default('top'),
    )
    .option('-o, --output <file>', 'write here, and not to standard output')
    .option('--no-inline', 'show only frames that are on the stack')
    .addOption(framesOption())
    .option('--group-by <key>', 'start each stack with this label (repeatable)', collect)
    .action(loading(() => import('./commands/report.ts')));

  withViewOptions(inspecting('diff', 'say what grew and shrank between two runs'), ['<before>'])
    .argument('[after]', 'the later run; leave it out if the first is differential folded stacks')
    .option(
      '--fail-above <percent>',
      "status 3 if a function's own share grew by more points",
      percentPoints,
    )
    .option(
      '-n, --limit <rows>',
      'how many functions to list; 0 for all (default: 20, or all in JSON)',
      wholeNumber(0, Number.MAX_SAFE_INTEGER),
    )
    .option('--no-inline', 'count inlined functions as those that hold them')
    .addOption(framesOption())
    .action(loading(() => import('./commands/diff.ts')));

  withViewOptions(inspecting('labels', "list the samples' labels, with what each value weighs"))
    .option('--key <key>', 'only this key, with all its values')
    .action(loading(() => import('./commands/labels.ts')));

  withInputOptions(inspecting('explain', 'print how each frame of one sample was found and named'))
    .requiredOption('--sample <number>', 'counted from 0', wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .action(loading(() => import('./commands/explain.ts')));

  withViewOptions(
    inspecting('modules', "say where each module's names were sought, and what their lack costs"),
  ).action(loading(() => import('./commands/modules.ts')));

  inspecting('compare', 'set a frame-pointer walk against the tables, and rank the culprits')
    .argument('<input>', 'a capture, perf.data with stack copies, or a core')
    .addOption(
      new Option('--against <walk>', "ours, or the kernel's").choices(POINTER_WALKS).default('fp'),
    )
    .action(loading(() => import('./commands/compare.ts')));

  withInputOptions(
    inspecting('health', 'say how many stacks are complete, and why the rest stop'),
  ).action(loading(() => import('./commands/health.ts')));

  inspecting('sections', "list a binary's sections, segments, and unwind and debug data")
    .argument('<binary>', 'an ELF file')
    .action(loading(() => import('./commands/sections.ts')));

  inspecting('deltas', "list a binary's stack deltas")
    .argument('<binary>', 'an ELF file')
    .option('--raw', 'rows as the source has them, with equal neighbours not joined')
    .addOption(
      new Option('--at <address>', 'the row at this ELF address, or at NAME+OFFSET').argParser(
        address,
      ),
    )
    .addOption(new Option('--function <substring>', 'the rows of these functions').conflicts('at'))
    .addOption(new Option('--source <table>', 'this table alone').choices(LISTED_SOURCES))
    .addOption(
      mode('--stats', 'count rows, and say what they would cost in the kernel', 'function'),
    )
    .addOption(
      mode('--check', 'look for faults, and say which functions keep a frame pointer', 'stats'),
    )
    .addOption(
      mode('--collapsed', "Go's small form, in frame-pointer ranges", 'function', 'stats', 'check'),
    )
    .addOption(mode('--wrong', 'where the collapsed form is wrong', 'function', 'stats', 'check'))
    .addOption(
      mode(
        '--compact <file>',
        'write the table for a BPF map',
        'function',
        'stats',
        'check',
        'wrong',
      ),
    )
    .action(loading(() => import('./commands/deltas.ts')));

  inspecting('symbolize', 'name ELF addresses')
    .argument('<binary>', 'an ELF file')
    .argument(
      '[addresses...]',
      'in hexadecimal, or NAME+OFFSET; read from standard input, one a line, if none is given',
      addresses,
    )
    .action(loading(() => import('./commands/symbolize.ts')));

  inspecting('verify', 'single-step a command, and check its unwind tables against the real calls')
    .usage('[options] -- COMMAND...')
    .argument('<command...>', 'a command to launch')
    .passThroughOptions()
    .option('--function <name>', "step only while this function is on a thread's stack")
    .option(
      '--max-steps <count>',
      'end the command after this many instructions',
      wholeNumber(1, HIGHEST_MAX_STEPS),
      DEFAULT_MAX_STEPS,
    )
    .action(loading(() => import('./commands/verify.ts')));

  program
    .command('doctor')
    .description('check what this machine allows, and name the fix for what it does not')
    .option('--json', 'print JSON')
    .action(loading(() => import('./commands/doctor.ts')));

  return program;
}
