import type { Judgement } from '../profile/views/sample-list.ts';
import type { Explanation, FrameExplanation } from '../replay/explain.ts';

/** One line of two stacks side by side: a frame's index in each, or null where it lacks one. */
export interface AlignedRow {
  pointers: number | null;
  tables: number | null;
}

export interface Alignment {
  /** The judgement that `compare` counts. */
  verdict: 'agree' | 'diverge' | 'undecided';
  /** The first row that is not the same frame in both, if the frame pointers are wrong. */
  divergence: number | null;
  rows: AlignedRow[];
}

function returnSlot(callee: FrameExplanation | undefined): string | undefined {
  return callee?.steps.find((step) => step.target === 'ra')?.reads.at(-1)?.address;
}

/** Lines up a frame-pointer walk with a table walk of the same sample. */
export function alignStacks(
  pointers: Explanation,
  tables: Explanation,
  { outcome }: Judgement,
): Alignment {
  const isInside = (right: number): boolean => tables.frames[right].runtime?.standsFor === null;
  const calleeOf = (right: number): FrameExplanation | undefined => {
    while (right > 0 && isInside(right - 1)) right--;
    return tables.frames[right - 1];
  };
  // In a recursion the addresses repeat, and only the slot that each was read from tells them apart.
  const isSame = (left: number, right: number): boolean => {
    if (isInside(right) || pointers.frames[left].address !== tables.frames[right].address)
      return false;
    const slots = [returnSlot(pointers.frames[left - 1]), returnSlot(calleeOf(right))];
    return slots.includes(undefined) || slots[0] === slots[1];
  };

  const rows: AlignedRow[] = [];
  const shared = new Set<AlignedRow>();
  let unplaced: number[] = [];
  let next = 0;
  const placeUpTo = (end: number): void => {
    for (let index = 0; index < unplaced.length || next < end;) {
      // Frame pointers cannot be wrong about a frame that is not on the stack.
      if (next < end && isInside(next))
        shared.add(rows[rows.push({ pointers: null, tables: next++ }) - 1]);
      else
        rows.push({ pointers: unplaced.at(index++) ?? null, tables: next < end ? next++ : null });
    }
    unplaced = [];
  };
  for (let left = 0; left < pointers.frames.length; left++) {
    let right = next;
    while (right < tables.frames.length && !isSame(left, right)) right++;
    if (right === tables.frames.length) {
      unplaced.push(left);
      continue;
    }
    placeUpTo(right);
    shared.add(rows[rows.push({ pointers: left, tables: next++ }) - 1]);
  }
  placeUpTo(tables.frames.length);

  if (outcome !== 'wrong') return { verdict: outcome, divergence: null, rows };
  const first = rows.findIndex((row) => !shared.has(row));
  return { verdict: 'diverge', divergence: first < 0 ? null : first, rows };
}
