/** What would give a frame record to a function that lacks one, by what made that function. */
import type { Binary } from '../../binary/binary.ts';
import type { Instruction } from '../../elf/disassembler.ts';
import { VDSO } from '../../linux/mapped-paths.ts';
import type { KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import { Layout } from '../../process/runtime/layout.ts';
import type { Replay } from '../../replay/replay.ts';
import { attempt } from '../../support/errors.ts';
import type { Site } from '../../unwind/sites.ts';
import { Origins, type Origin } from '../origin/origins.ts';
import { isOmission, remedyBeyondFlags, useTables, type Cause } from './causes.ts';
import type { FrameHabits } from './frame-habits.ts';

export const KEEP_POINTERS = '-fno-omit-frame-pointer';
export const KEEP_IN_LEAVES = '-mno-omit-leaf-frame-pointer';
const JVM_SETTING = 'PreserveFramePointer';
const JVM_FLAG = `-XX:+${JVM_SETTING}`;
const RUST_FLAG = '-C force-frame-pointers=yes';
/** A sample this early in a function would be in the prologue that a rebuild gives it. */
const PROLOGUE_INSTRUCTIONS = 2;
/** A function with no loop, call or more instructions than this spends much of its time in that. */
const FEW_INSTRUCTIONS = 40;

export interface Cure {
  /** Whether rebuilding the module puts right the step from this site. */
  works: 'yes' | 'perhaps' | 'no';
  flags: string[];
  /** It takes the code for compiled, which nothing in the binary states. */
  isAssumed: boolean;
  /** The site is in a prologue or an epilogue. */
  isAtEdge?: boolean;
  remedy: string;
}

interface Shape {
  hasCall: boolean;
  /** It moves the stack pointer. */
  hasFrame: boolean;
  usesStack: boolean;
  isBrief: boolean;
}

const incurable = (remedy: string): Cure => ({ works: 'no', flags: [], isAssumed: false, remedy });

function shapeOf(code: Instruction[], { elf }: Binary): Shape {
  const has = (pattern: RegExp): boolean =>
    code.some(({ mnemonic, operands }) => pattern.test(`${mnemonic} ${operands}`));
  const jumpsBack = ({ address, mnemonic, operands }: Instruction): boolean => {
    const target = /^(j|b|cb|tb)/.test(mnemonic) && /(?:^|#)(0x[0-9a-f]+)$/.exec(operands)?.[1];
    const offset = target ? elf.relative(BigInt(target)) : NaN;
    return code[0].address <= offset && offset <= address;
  };
  const hasCall = has(/^(call|bl|blr\w*) /);
  return {
    hasCall,
    hasFrame: hasCall || has(/^push|^\w+ r?sp,|\[sp.*\]!/),
    usesStack: has(/\br?sp\b/),
    isBrief: code.length < FEW_INSTRUCTIONS && !hasCall && !code.some(jumpsBack),
  };
}

/** The last of two flags that contradict each other wins. */
function wasGiven({ flags = [] }: Origin, flag: string): boolean {
  return flags.lastIndexOf(flag) > flags.lastIndexOf(flag.replace('no-', ''));
}

function ofAssembly({ isStated, source }: Origin, site: Site, { tables }: Binary): string {
  const what = isStated
    ? `It is assembly, in ${source}`
    : 'By its instructions it is hand-written assembly';
  const record =
    tables.arch.linkRegister === null
      ? '`push %rbp; mov %rsp, %rbp`, and use rbp'
      : '`stp x29, x30, [sp, #-16]!; mov x29, sp`, and use x29';
  return `${what}, which no flag changes. ${useTables(site)} Or have it begin with ${record} for nothing else.`;
}

export class Cures {
  private readonly habits: FrameHabits;
  private readonly replay: Replay;
  private readonly origins = new Map<Binary, Origins>();
  private readonly functions = new Map<Instruction[], { origin: Origin; shape: Shape }>();
  private readonly bySite = new Map<Site, Cure>();

  constructor(habits: FrameHabits, replay: Replay) {
    this.habits = habits;
    this.replay = replay;
  }

  of(site: Site, cause: Cause): Cure {
    if (!isOmission(cause)) return incurable(remedyBeyondFlags(cause, site));
    let cure = this.bySite.get(site);
    if (cure === undefined) {
      cure = attempt(() => this.examine(site)) ?? incurable(useTables(site));
      this.bySite.set(site, cure);
    }
    return cure;
  }

  private ofGenerated(site: Site): string {
    const { modules, processes, start } = this.replay.capture;
    if (!modules.all.some(({ name }) => name === 'libjvm.so'))
      return `It was generated at run time, so only its generator can give it a frame record. ${useTables(site)}`;
    const hasFlag = ({ layoutOrFault: layout }: KeptRuntime): boolean =>
      layout instanceof Layout && layout.has(JVM_SETTING) && layout.get(JVM_SETTING) > 0;
    const space = processes.spaceAt(start.pid, Infinity);
    const runtimes = space ? this.replay.code.keptIn(space) : [];
    return start.command.includes(JVM_FLAG) || runtimes.some(hasFlag)
      ? `No flag cures it: even with ${JVM_FLAG}, stubs and prologues have no frame record. ${useTables(site)}`
      : `The JVM generated it. ${JVM_FLAG} gives a frame record to compiled methods, though not to stubs and prologues. ${useTables(site, 'Or unwind')}`;
  }

  private examine(site: Site): Cure {
    const { binary, kind, path } = site.module;
    if (kind === 'anonymous') return incurable(this.ofGenerated(site));
    const noFlag = (why: string): Cure => incurable(`No flag cures it: ${why}. ${useTables(site)}`);
    if (path === VDSO) return noFlag('the kernel supplies this code');
    if (binary?.tables.plt.stubAt(site.lookupAddress)) return noFlag('the linker wrote this stub');
    if (binary?.tables.go?.pclntab.functionAt(site.lookupAddress))
      return noFlag("Go's toolchain alone decides which functions get a frame");
    const code = this.habits.codeAt(site);
    if (!binary || !code?.length)
      return incurable(`Nothing shows what made this code. ${useTables(site)}`);

    const { origin, shape } = this.functionOf(site, binary, code);
    if (origin.language === 'assembly') return incurable(ofAssembly(origin, site, binary));
    if (origin.language === 'ocaml')
      return incurable(
        `It is OCaml, which keeps frame pointers only if its compiler was configured with --enable-frame-pointers. ${useTables(site, 'Or unwind')}`,
      );
    if (origin.language === 'other')
      return incurable(
        `It comes from ${origin.source}, which the flags of gcc and clang do not change. ${useTables(site)}`,
      );

    const isX86 = binary.tables.arch.linkRegister === null;
    const isBareLeaf = isX86 && !shape.hasFrame && !shape.usesStack;
    if (isBareLeaf && origin.compiler === 'gcc')
      return noFlag(
        `gcc gives no frame to a leaf that needs no stack${origin.isStated ? '' : ', and no flag changes assembly'}`,
      );
    const flags =
      origin.compiler === 'rustc'
        ? [RUST_FLAG]
        : [KEEP_POINTERS, ...(shape.hasCall ? [] : [KEEP_IN_LEAVES])];
    if ((isX86 ? [KEEP_POINTERS] : flags).every((flag) => wasGiven(origin, flag)))
      return noFlag(
        `it was built with ${KEEP_POINTERS}, and an attribute or a pragma must have undone that`,
      );
    const isLeafOfAny = isBareLeaf && origin.compiler === undefined;
    if (isLeafOfAny)
      return {
        ...incurable(
          `It is a leaf that needs no stack, which no flag gives a frame unless clang or rustc compiled it. ${useTables(site)}`,
        ),
        works: 'perhaps',
      };
    if (!site.isReturn && this.isAtEdge(site, binary, code, shape))
      return {
        ...noFlag('here it has not yet made its frame, or has given it up'),
        isAtEdge: true,
      };

    const rebuild = `${site.module.name} with ${flags.join(' ')}`;
    if (origin.language === 'unknown') {
      const remedy = `Nothing shows whether it is compiled code, which rebuilding ${rebuild} would cure, or assembly, which no flag changes. Debug data would tell. ${useTables(site)}`;
      return { works: 'perhaps', flags, isAssumed: true, remedy };
    }
    if (shape.isBrief) {
      const remedy = `It is so short that, if you rebuild ${rebuild}, many of its samples will fall in its prologue. ${useTables(site)}`;
      return { works: 'perhaps', flags, isAssumed: false, remedy };
    }
    return { works: 'yes', flags, isAssumed: !origin.isStated, remedy: `Rebuild ${rebuild}.` };
  }

  private functionOf(
    site: Site,
    binary: Binary,
    instructions: Instruction[],
  ): { origin: Origin; shape: Shape } {
    let known = this.functions.get(instructions);
    if (known === undefined) {
      const origins = this.origins.get(binary) ?? new Origins(binary);
      this.origins.set(binary, origins);
      const code = {
        start: instructions[0].address,
        name: site.symbol?.name,
        hasTable: site.row !== null,
        instructions,
      };
      known = { origin: origins.of(code), shape: shapeOf(instructions, binary) };
      this.functions.set(instructions, known);
    }
    return known;
  }

  /** Compilers put off a prologue until a path needs it, and do so whatever the flags. */
  private isAtEdge(
    site: Site,
    { tables }: Binary,
    code: Instruction[],
    { hasFrame }: Shape,
  ): boolean {
    const { arch } = tables;
    const rule = (site.row ?? site.inferredRow)?.rule;
    const isBare = rule?.cfaRegister === arch.sp && rule.cfaOffset === arch.entryRule.cfaOffset;
    if (hasFrame && isBare) return true;
    const opening = code.slice(0, hasFrame ? PROLOGUE_INSTRUCTIONS : 1);
    return (
      arch.isReturn(tables.code, site.address) ||
      opening.some(({ address }) => address === site.address)
    );
  }
}
