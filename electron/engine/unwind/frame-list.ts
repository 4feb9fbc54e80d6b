import { WORD_RANGE } from '../bytes/addresses.ts';
import type { Machine } from './machine.ts';
import type { Site } from './sites.ts';

/** How a frame was found. */
export const Basis = { table: 0, guess: 1, kernelChain: 2, joined: 3 } as const;
export type Basis = (typeof Basis)[keyof typeof Basis];

/** The kernel's largest stack copy holds fewer return addresses than this. */
export const MOST_FRAMES = 8200;
const FIRST_CAPACITY = 256;

function doubled<Values extends Float64Array | Uint8Array>(
  values: Values,
  Kind: new (length: number) => Values,
): Values {
  const larger = new Kind(2 * values.length);
  larger.set(values);
  return larger;
}

/**
 * One sample's frames, leaf first, as columns. Only the first `depth` of each are that sample's.
 * A column is replaced when a stack outgrows it, so keep none from one sample to the next.
 */
export class FrameList {
  readonly frames: Site[] = [];
  depth = 0;
  /** Each frame's pc, as the process has it. */
  addresses = new Float64Array(FIRST_CAPACITY);
  /** The stack address that the pc was read from; NaN for a register or the kernel's chain. */
  slots = new Float64Array(FIRST_CAPACITY);
  /** The leaf's is `table`. */
  basis = new Uint8Array(FIRST_CAPACITY);
  /** NaN where unknown. */
  framePointers = new Float64Array(FIRST_CAPACITY);
  stackPointers = new Float64Array(FIRST_CAPACITY);

  /** The machine holds the frame's registers. */
  protected append(site: Site, basis: Basis, slot: number, machine: Machine): void {
    const depth = this.depth++;
    if (depth === this.slots.length) {
      this.addresses = doubled(this.addresses, Float64Array);
      this.slots = doubled(this.slots, Float64Array);
      this.basis = doubled(this.basis, Uint8Array);
      this.framePointers = doubled(this.framePointers, Float64Array);
      this.stackPointers = doubled(this.stackPointers, Float64Array);
    }
    // The registers are read in place, as each call that returns a large number allocates.
    const { registers, known } = machine;
    const { fp, sp, pc } = machine.arch;
    this.frames[depth] = site;
    this.addresses[depth] = registers[2 * pc] + registers[2 * pc + 1] * WORD_RANGE;
    this.slots[depth] = slot;
    this.basis[depth] = basis;
    this.framePointers[depth] =
      known & (1 << fp) ? registers[2 * fp] + registers[2 * fp + 1] * WORD_RANGE : NaN;
    this.stackPointers[depth] =
      known & (1 << sp) ? registers[2 * sp] + registers[2 * sp + 1] * WORD_RANGE : NaN;
  }
}

/** The first frame, from one on, that passes a test; -1 if none does. */
export function firstFrame(
  { frames, depth }: Pick<FrameList, 'frames' | 'depth'>,
  passes: (site: Site) => boolean,
  from = 0,
): number {
  for (let frame = from; frame < depth; frame++) if (passes(frames[frame])) return frame;
  return -1;
}
