/** What a function does with the frame pointer at one address, by its table and its code. */
import type { Binary } from '../../binary/binary.ts';
import type { Disassembler, Instruction } from '../../elf/disassembler.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import { attempt } from '../../support/errors.ts';
import { framePointerRanges, type FramePointerState } from '../../tables/go/frame-pointers.ts';
import { FunctionFlag } from '../../tables/go/pclntab.ts';
import type { Row } from '../../tables/rows/unwind-table.ts';
import type { Site } from '../../unwind/sites.ts';
import type { Cause, Doubt } from './causes.ts';

const LONGEST_FUNCTION = 1 << 20;
const CALL = /^(call|bl|blr\w*)$/;
const WRITES_FRAME_POINTER = /^([re]?bp|bpl|[xw]29)\b/;
const ONLY_READS = /^(push|st|cmp|test|tst|cb|tb|jmp|call|b[lr])/;
const SETS_UP_ARM64 = /^x29, sp\b/;
/** Every encoding of x86-64's `mov rbp, rsp`. */
const SETS_UP_X86 = ['4889e5', '4a89e5', '488bec', '4a8bec'];

interface Habits {
  instructions: Instruction[];
  /** The instruction that points the frame pointer at the function's own record. */
  setUp: number | undefined;
  hasCall: boolean;
  clobbers: boolean;
}

type Finding = Cause | Doubt;

/** x86-64 code may point rbp at a buffer on the stack; a frame record has rbp just pushed. */
function findSetUp(instructions: Instruction[]): number | undefined {
  let wasPushed = false;
  for (const { address, mnemonic, operands } of instructions) {
    if (/^(mov|add)$/.test(mnemonic) && SETS_UP_ARM64.test(operands)) return address;
    if (wasPushed && mnemonic === 'mov' && operands === 'rbp, rsp') return address;
    if (mnemonic === 'push' || operands.startsWith('rsp'))
      wasPushed = mnemonic === 'push' && operands === 'rbp';
  }
  return undefined;
}

function habitsOf(instructions: Instruction[]): Habits {
  return {
    instructions,
    setUp: findSetUp(instructions),
    hasCall: instructions.some(({ mnemonic }) => CALL.test(mnemonic)),
    clobbers: instructions.some(
      ({ mnemonic, operands }) =>
        WRITES_FRAME_POINTER.test(operands) &&
        !ONLY_READS.test(mnemonic) &&
        !/^(pop|ldp)$/.test(mnemonic),
    ),
  };
}

function extentOf(site: Site): { start: number; end: number } | undefined {
  const extent = site.row?.origin?.entry ?? site.symbol;
  if (!extent) return undefined;
  return { start: extent.start, end: Math.min(extent.end, extent.start + LONGEST_FUNCTION) };
}

/** Searching a function's bytes takes far less than disassembling them. */
function cannotSetUp({ elf }: Binary, site: Site): boolean {
  const extent = extentOf(site);
  if (elf.header.machine !== 'x86-64' || !extent) return false;
  const { buffer, byteOffset, length } = elf.bytesAt(extent.start, extent.end - extent.start);
  const code = Buffer.from(buffer, byteOffset, length);
  return !SETS_UP_X86.some((encoding) => code.includes(encoding, 0, 'hex'));
}

function goFinding({ tables }: Binary, site: Site): Finding | undefined {
  const { go, arch, code } = tables;
  const address = site.lookupAddress;
  const func = go?.pclntab.functionAt(address);
  if (go === undefined || func === undefined) return undefined;
  const ranges = framePointerRanges(go.pclntab, func, arch, code);
  const state = ranges.find(({ end }) => address < end)?.state ?? 'epilogue';
  const isAssembly = (func.flags & FunctionFlag.assembly) !== 0;
  const verdicts: Record<FramePointerState, Finding> = {
    valid: isAssembly ? 'fp-clobbered' : 'unexplained',
    prologue: 'prologue',
    epilogue: 'epilogue',
    'duff-call': 'prologue',
    'frameless-leaf': site.isReturn ? 'no-frame-pointer' : 'frameless-leaf',
    'no-frame-pointer': 'no-frame-pointer',
  };
  return verdicts[state];
}

export class FrameHabits {
  private readonly disassemblerOf: (elf: ElfFile) => Disassembler;
  private readonly bySite = new Map<Site, Finding>();
  private readonly byFunction = new Map<string, Habits>();

  constructor(disassemblerOf: FrameHabits['disassemblerOf']) {
    this.disassemblerOf = disassemblerOf;
  }

  /** For a frame whose frame pointer is known not to be its own. */
  explain(site: Site): Finding {
    let finding = this.bySite.get(site);
    if (finding === undefined) {
      finding = attempt(() => this.examine(site)) ?? 'unexplained';
      this.bySite.set(site, finding);
    }
    return finding;
  }

  /** The whole of the site's function, as the same array each time. */
  codeAt(site: Site): Instruction[] | undefined {
    const { binary } = site.module;
    return binary ? this.habitsAt(binary, site)?.instructions : undefined;
  }

  private habitsAt(binary: Binary, site: Site): Habits | undefined {
    const extent = extentOf(site);
    if (!extent) return undefined;
    const { start, end } = extent;
    const key = `${site.module.id} ${start}`;
    const habits =
      this.byFunction.get(key) ?? habitsOf(this.disassemblerOf(binary.elf)(start, end));
    this.byFunction.set(key, habits);
    return habits;
  }

  private examine(site: Site): Finding {
    const { binary } = site.module;
    // Nothing shows where a generated function ends, and so whether it calls others.
    const mayCall = site.isReturn || site.module.kind === 'anonymous';
    const bare = mayCall ? 'no-frame-pointer' : 'frameless-leaf';
    const row = site.row ?? site.inferredRow;
    if (binary === null || row === null || binary.tables.plt.stubAt(site.lookupAddress)) {
      return bare;
    }
    return goFinding(binary, site) ?? this.byCode(binary, site, row);
  }

  private byCode(binary: Binary, site: Site, { rule }: Row): Cause | Doubt {
    const { arch } = binary.tables;
    const isSaved = (rule.ruleFor(arch.fp)?.kind ?? 'same') !== 'same';
    if (isSaved && cannotSetUp(binary, site)) return 'fp-clobbered';
    const { setUp, hasCall, clobbers } = this.habitsAt(binary, site) ?? {};
    if (setUp === undefined) {
      if (clobbers || isSaved) return 'fp-clobbered';
      return site.isReturn || hasCall ? 'no-frame-pointer' : 'frameless-leaf';
    }
    if (site.lookupAddress <= setUp) return 'prologue';
    if (!site.isReturn) {
      // On x86-64 the frame pointer is the last thing that an epilogue pops.
      const holdsStack = rule.cfaRegister === arch.sp && rule.cfaOffset > arch.entryRule.cfaOffset;
      if (!holdsStack || arch.linkRegister !== null) return 'epilogue';
    }
    return isSaved || rule.cfaRegister === arch.fp ? 'table-conflict' : 'no-frame-pointer';
  }
}
