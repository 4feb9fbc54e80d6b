/** Notices generated code that has no names, and says how its runtime can be made to give them. */
import type { AddressSpace } from '../process/address-space.ts';
import { RuntimeFault } from '../process/runtime/faults.ts';
import type { KeptRuntime } from '../process/runtime/kept-runtime.ts';
import type { FrameList } from '../unwind/frame-list.ts';
import type { Adviser, KeptIn, Runtime } from '../unwind/runtime.ts';
import { otherRuntimeOf, type OtherRuntime } from './other-runtimes.ts';
import { isNode } from './v8/builtins.ts';

const NOTABLE_SHARE = 0.05;
const LEAST_STACKS = 3;
/** A build that runs a short script is not about that script. */
const LEAST_INTERPRETED = 100;
/** After so many stacks of a process, only some are looked at. */
const ALL_UP_TO = 500;
const THEN_ONE_IN = 17;

const REMEDIES: [binary: RegExp, remedy: (pid: number) => string][] = [
  [
    /\/libjvm\.so$/,
    (pid) =>
      `While the JVM still runs, run \`jcmd ${pid} Compiler.perfmap\` and open the recording again. Or start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.`,
  ],
  [
    /\/(lib)?python3[^/]*$/,
    (pid) =>
      `CPython names its own with -X perf, in /tmp/perf-${pid}.map. An extension's JIT must write there too.`,
  ],
];

function generalRemedy(pid: number): string {
  return `If its JIT can write a perf map or a jitdump, turn that on. A perf-${pid}.map that is written later is used too, from /tmp, beside the recording or a --debug-dir.`;
}

/** A program's own file is mapped where this memory is, or beside it, or nowhere. */
function mayBeMovedText({ everMapped }: AddressSpace): boolean {
  const own = everMapped.filter(
    ({ module }) => module.kind === 'file' && !/\.so\b|^\[/.test(module.name),
  );
  const fileless = everMapped.filter(({ module }) => module.kind === 'anonymous');
  return (
    own.length === 0 ||
    own.some(({ start, end }) => fileless.some((other) => other.start <= end && start <= other.end))
  );
}

function otherRuntimeIn({ everMapped }: AddressSpace): OtherRuntime | undefined {
  return everMapped.flatMap(({ module }) => otherRuntimeOf(module.path) ?? []).at(0);
}

function adviceFor(space: AddressSpace, kept: readonly KeptRuntime[]): string | undefined {
  const { pid, everMapped, code, jits } = space;
  const paths = [...new Set(everMapped.map(({ module }) => module.path))];
  if (code === undefined && jits.length === 0 && mayBeMovedText(space)) {
    return `Process ${pid} ran code with no name, which may be its own, moved onto huge pages. The recording lacks the bytes that would show it. \`unspool record\` compares them while the process runs.`;
  }
  // Node has an adviser of its own.
  if (paths.some(isNode)) return undefined;
  const namesItsCode = ({ language, layoutOrFault }: KeptRuntime): boolean =>
    ['hotspot', 'v8'].includes(language) && !(layoutOrFault instanceof RuntimeFault);
  if (kept.some(namesItsCode)) return undefined;
  const remedy = REMEDIES.find(([binary]) => paths.some((path) => binary.test(path)))?.[1];
  const other = otherRuntimeIn(space);
  // Its remedy has been followed already.
  if (other && jits.length > 0)
    return `${other.title} has named only some of the generated code of process ${pid}. ${other.leftOut ?? ''}`.trim();
  return `Generated code of process ${pid} has no names. ${other?.remedy ?? (remedy ?? generalRemedy)(pid)}`;
}

class NamingAdvice implements Adviser {
  private readonly tallies = new Map<AddressSpace, { stacks: number; unnamed: number }>();
  private readonly keptIn: KeptIn;

  constructor(keptIn: KeptIn) {
    this.keptIn = keptIn;
  }

  private tallyOf(space: AddressSpace): { stacks: number; unnamed: number } {
    let tally = this.tallies.get(space);
    if (tally === undefined) this.tallies.set(space, (tally = { stacks: 0, unnamed: 0 }));
    return tally;
  }

  observePlain(space: AddressSpace, count: number): void {
    this.tallyOf(space).stacks += count;
  }

  observe(space: AddressSpace, { frames, depth }: FrameList): void {
    const tally = this.tallyOf(space);
    const weight = ++tally.stacks <= ALL_UP_TO ? 1 : THEN_ONE_IN;
    if (tally.stacks % weight !== 0) return;
    for (let index = 0; index < depth; index++) {
      if (frames[index].module.kind !== 'anonymous' || frames[index].symbol !== null) continue;
      tally.unnamed += weight;
      return;
    }
  }

  /** Of many processes, the one with most to gain speaks for all. */
  get warnings(): string[] {
    const notable = [...this.tallies]
      .filter(
        ([, { stacks, unnamed }]) =>
          unnamed >= Math.min(stacks, LEAST_STACKS) && unnamed > NOTABLE_SHARE * stacks,
      )
      .sort(([, a], [, b]) => b.unnamed - a.unnamed);
    for (const [space] of notable) {
      const advice = adviceFor(space, this.keptIn(space));
      if (advice !== undefined) return [advice];
    }
    return this.ofInterpreters;
  }

  private get ofInterpreters(): string[] {
    const busiest = [...this.tallies]
      .filter(([{ jits }, { stacks }]) => jits.length === 0 && stacks >= LEAST_INTERPRETED)
      .sort(([, a], [, b]) => b.stacks - a.stacks);
    for (const [space] of busiest) {
      const other = otherRuntimeIn(space);
      if (other)
        return [
          `Process ${space.pid} runs ${other.title}, whose own functions are not among these frames. ${other.remedy}`,
        ];
    }
    return [];
  }
}

/** Stands for whatever other JIT or interpreter a process has. It knows nothing of its frames. */
export const anyJit: Runtime = {
  isBinary: (path) => path === '[anon]' || otherRuntimeOf(path) !== undefined,
  createSteps: () => ({ advance: () => undefined }),
  createAdviser: (keptIn) => new NamingAdvice(keptIn),
};
