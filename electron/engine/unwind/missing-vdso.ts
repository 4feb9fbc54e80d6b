/**
 * Leaves an x86-64 vDSO whose bytes are not to be had. The kernel builds it with frame pointers, so
 * its return address is in one of three places, and few calls can have left that.
 */
import { VDSO } from '../linux/mapped-paths.ts';
import type { Evidence } from './evidence.ts';
import type { Site } from './sites.ts';
import type { Walk } from './walk.ts';

/** The C library's wrappers call it through a pointer. */
const WRAPPER =
  /^_*(GI_+)?(clock_gettime|clock_getres|gettimeofday|(sched_)?getcpu|getrandom)(64)?(@.*)?$/;
/** glibc binds these straight to the vDSO. */
const STUB = /^(time|gettimeofday)@plt$/;
const DIRECT_CALL = 0xe8;
const DEEPEST = 4;
const LARGEST_FRAMES = 1024;

const EVIDENCE: Evidence = {
  method: 'inferred',
  sentence:
    "The vDSO's table is not to be had. Of the places where its return address can be, just one holds an address that follows a call into the vDSO. Calls within the vDSO are not shown.",
};

function callsVdso({ module, address, symbol, followsCall }: Site): boolean {
  const call = followsCall ? module.binary?.tables.code(address - 5, 5) : undefined;
  if (call?.length !== 5) return false;
  if (call[0] !== DIRECT_CALL) return WRAPPER.test(symbol?.name ?? '');
  const distance = new DataView(call.buffer, call.byteOffset).getInt32(1, true);
  return STUB.test(module.symbolAt(address + distance)?.name ?? '');
}

/** The outermost of the vDSO's frame records, if the frame pointer leads to one. */
function outerRecord(walk: Walk, site: Site): number {
  const { machine } = walk;
  const sp = machine.valueOf(machine.arch.sp);
  let record = machine.valueOf(machine.arch.fp);
  for (let depth = 0; depth < DEEPEST && record >= sp && record < sp + LARGEST_FRAMES; depth++) {
    if (walk.siteAt(machine.peek(record + 8), true)?.module !== site.module) return record;
    record = machine.peek(record);
  }
  return NaN;
}

/** Adds the caller, as a guess, unless there is none or more than one that could be it. */
export function leaveMissingVdso(walk: Walk, site: Site): boolean {
  const { machine } = walk;
  const { name, sp, fp, pc } = machine.arch;
  if (site.module.path !== VDSO || site.module.binary || name !== 'x86-64') return false;
  if (!machine.isKnown(sp) || !machine.isKnown(fp)) return false;
  const [top, record] = [machine.valueOf(sp), outerRecord(walk, site)];
  const slots = [...new Set([top, top + 8, record + 8])].filter((slot) => {
    const caller = walk.siteAt(machine.peek(slot), true);
    return caller !== undefined && callsVdso(caller);
  });
  if (slots.length !== 1) return false;
  const [slot] = slots;
  const saved = slot === record + 8 ? machine.memory.wordAt(record) : machine.wordIn(fp);
  if (saved === undefined) return false;
  machine.store(fp, saved);
  machine.storeValue(pc, machine.peek(slot));
  machine.storeValue(sp, slot + 8);
  machine.known = (1 << sp) | (1 << fp);
  walk.stepper.returnSlot = slot;
  return walk.addGuessedCaller(EVIDENCE);
}
