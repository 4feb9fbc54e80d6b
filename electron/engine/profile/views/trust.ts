/** How each box of a flame graph was unwound, and how far its stacks can be trusted. */
import { Basis } from '../../unwind/frame-list.ts';
import type { Site } from '../../unwind/sites.ts';
import { UNWINDER } from '../../unwind/unwinders.ts';
import type { Profile } from '../model/profile.ts';
import { INCOMPLETE } from '../model/stack-profile.ts';
import type { CallTree } from './call-tree.ts';
import { sumTowardRoots } from './function-tree.ts';

/** From the least doubt to the most. A box takes the last that any of its frames has. */
const METHODS = [
  'kernel',
  'eh_frame',
  'debug_frame',
  'pclntab',
  'sframe',
  'plt',
  'signal',
  'runtime',
  'kernel-fp',
  'joined',
  'frame-pointer',
  'guess',
  'stopped',
] as const;

/** How a frame's caller was found. `stopped`: it was not. */
export type StepMethod = (typeof METHODS)[number];

export interface BoxTrust {
  /** Null for a box that is no code. */
  method: StepMethod | null;
  /** Of its total, what is in stacks with each of these verdicts. The rest is proven. */
  broken: number;
  guessed: number;
}

function methodOfSite({ module, row }: Site, { unwinder, capture }: Profile): StepMethod {
  if (module.kind === 'kernel') return 'kernel';
  if (module.kind === 'script') return 'runtime';
  const { follows } = UNWINDER[unwinder];
  if (follows !== 'tables') return follows;
  if (capture.sampled.every(({ stack }) => stack === 'none')) return 'kernel-fp';
  // A guess in generated code is known by its step's basis.
  if (module.kind === 'anonymous') return 'runtime';
  if (row === null || row.source === 'inferred' || row.source === 'frame-pointer') return 'guess';
  return row.rule.signalFrame ? 'signal' : row.source;
}

export class Trust {
  private readonly broken: Float64Array;
  private readonly guessed: Float64Array;
  /** By node, an index into METHODS plus one. */
  private readonly methods: Uint8Array;

  constructor(tree: CallTree<Profile>) {
    const { through } = tree.stackTotals();
    const { profile, nodes, view } = tree;
    const [broken, guessed] = [new Float64Array(nodes.size), new Float64Array(nodes.size)];
    for (let sample = 0; sample < profile.sampleCount; sample++) {
      const verdict = profile.verdict(sample);
      if (verdict === 'proven' || !tree.includes(sample)) continue;
      const sums = verdict === 'broken' ? broken : guessed;
      sums[tree.leafOf(sample)] += profile.value(sample, view.type);
    }
    this.broken = sumTowardRoots(nodes, broken).total;
    this.guessed = sumTowardRoots(nodes, guessed).total;
    this.methods = new Uint8Array(nodes.size);
    this.findMethods(tree, through);
  }

  private findMethods(
    { profile, stacks, unweighted }: CallTree<Profile>,
    through: Float64Array,
  ): void {
    const [parents, labels] = [stacks.parents.values, stacks.labels.values];
    const bySite = profile.sites.all.map((site) => methodOfSite(site, profile));
    // Grouping by label renumbers the stacks, and the profile's notes are by its own numbers.
    const ungrouped = new Int32Array(stacks.size).fill(-1);
    for (let stack = 0; stack < stacks.size; stack++) {
      const [parent, id] = [parents[stack], labels[stack]];
      if (id < INCOMPLETE) continue;
      if (stacks === profile.stacks) ungrouped[stack] = stack;
      else ungrouped[stack] = profile.stacks.child(parent < 0 ? parent : ungrouped[parent], id);
      if (id === INCOMPLETE || through[stack] === 0) continue;
      const bases = profile.otherBases.get(ungrouped[stack]) ?? 0;
      let method = bySite[id];
      if (method !== 'kernel' && labels[parent] === INCOMPLETE) method = 'stopped';
      else if (bases & (1 << Basis.guess)) method = 'guess';
      else if (bases & (1 << Basis.joined)) method = 'joined';
      else if (bases & (1 << Basis.kernelChain)) method = 'kernel-fp';
      const rank = METHODS.indexOf(method) + 1;
      for (const node of unweighted.nodesOf(stack))
        this.methods[node] = Math.max(this.methods[node], rank);
    }
  }

  of(node: number): BoxTrust {
    const method = this.methods[node] > 0 ? METHODS[this.methods[node] - 1] : null;
    return { method, broken: this.broken[node], guessed: this.guessed[node] };
  }
}
