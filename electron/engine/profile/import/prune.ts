/** Cuts stacks at the frames that a profile asks to have dropped, as pprof does. */
import { Column } from '../../support/columns.ts';
import { PrefixTree } from '../../support/prefix-tree.ts';
import type { Work } from '../../support/work.ts';
import { NO_PARENT } from '../model/stack-profile.ts';
import type { ParsedProfile } from './parsed-profile.ts';

/** By location: how many of its innermost frames go. */
export type Cuts = Map<number, number>;
export const WHOLE = Infinity;

type Stacks = Pick<ParsedProfile, 'stacks' | 'stack'>;

/** How far a stack has got, from its root. Nothing is cut before a frame that stays. */
const State = { onlyDropped: 0, open: 1, cut: 2 } as const;
const NODES_PER_STEP = 1 << 16;

/** A dropped frame takes all that it calls with it. */
export function* prune(given: Stacks, cuts: Cuts): Work<Stacks> {
  const { parents, labels } = given.stacks.view();
  const stacks = new PrefixTree();
  const [moved, states] = [new Int32Array(parents.length), new Uint8Array(parents.length)];
  for (let node = 0; node < parents.length; node++) {
    if (node % NODES_PER_STEP === 0) yield node / parents.length;
    const [parent, label] = [parents[node], labels[node]];
    const [caller, before] =
      parent < 0 ? [NO_PARENT, State.onlyDropped] : [moved[parent], states[parent]];
    const cut = cuts.get(label);
    const isGone = before === State.cut || (before === State.open && cut === WHOLE);
    moved[node] = isGone ? caller : stacks.child(caller, label);
    if (before === State.onlyDropped) states[node] = cut ? before : State.open;
    else states[node] = cut ? State.cut : before;
  }
  const stack = new Column(Int32Array);
  for (const leaf of given.stack.view()) stack.push(moved[leaf]);
  return { stacks, stack };
}
