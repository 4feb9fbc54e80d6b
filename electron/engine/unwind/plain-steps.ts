import { WORD_RANGE } from '../binary/addresses.ts';
import type { Sample } from '../capture/sample.ts';
import { Basis } from './frame-list.ts';
import { plainRuleOf } from './plain-rule.ts';
import type { Site } from './sites.ts';
import { MOST_FRAMES, type Walk } from './walk.ts';

/**
 * Takes the steps that cannot fail, which are nearly all: a plain rule whose slots lie in the copy,
 * and a caller that is mapped. It leaves the walk just as the stepper would, and decides nothing:
 * every other step, and so every stop, is the stepper's. Returns the last frame.
 */
export function takePlainSteps(walk: Walk, from: Site, sample: Sample): Site {
  const { machine, siteCache, frames, slots, basis, framePointers, stackPointers } = walk;
  const { arch, registers, stackStart } = machine;
  const { sp, fp, pc, addressMask } = arch;
  const { stack, stackOffset, stackLength } = sample;
  const room = Math.min(MOST_FRAMES - 1, slots.length);
  let { depth } = walk;
  let { known } = machine;
  let site = from;
  // Places on the stack count from the start of the copy, which makes them small integers.
  const distance = machine.valueOf(sp) - stackStart;
  if (!(known & (1 << sp)) || distance < 0 || distance > stackLength) return site;
  if (stackStart > 2 ** 52) return site;
  let top = distance | 0;
  while (depth < room) {
    if (site.plainRule === undefined) site.plainRule = plainRuleOf(site, arch);
    const rule = site.plainRule;
    if (rule === null) break;
    const { cfaRegister, saved } = rule;
    let cfa = top;
    if (cfaRegister !== sp) {
      const base = machine.valueOf(cfaRegister) - stackStart;
      if (!(known & (1 << cfaRegister)) || base < 0 || base > stackLength) break;
      cfa = base | 0;
    }
    cfa += rule.cfaOffset;
    if (cfa <= top || cfa + rule.lowestSlot < top || cfa + rule.highestSlot + 8 > stackLength)
      break;
    const at = stackOffset + cfa;
    const low = stack.getInt32(at + rule.returnSlot, true);
    const high = stack.getInt32(at + rule.returnSlot + 4, true) & addressMask;
    const caller = siteCache.at(low, high, true);
    if (caller === undefined) break;

    for (let index = 0; index < saved.length; index += 2) {
      registers[2 * saved[index]] = stack.getInt32(at + saved[index + 1], true);
      registers[2 * saved[index] + 1] = stack.getInt32(at + saved[index + 1] + 4, true);
    }
    registers[2 * pc] = low;
    registers[2 * pc + 1] = high;
    known = (known & rule.kept) | rule.recovered;
    top = cfa;
    frames[depth] = site = caller;
    slots[depth] = stackStart + cfa + rule.returnSlot;
    basis[depth] = Basis.table;
    framePointers[depth] =
      known & (1 << fp) ? registers[2 * fp] + registers[2 * fp + 1] * WORD_RANGE : NaN;
    stackPointers[depth++] = stackStart + cfa;
  }
  if (depth === walk.depth) return site;
  walk.depth = depth;
  walk.stepper.returnSlot = slots[depth - 1];
  machine.known = known;
  machine.setWord(stackStart + top);
  machine.storeWord(sp);
  return site;
}
