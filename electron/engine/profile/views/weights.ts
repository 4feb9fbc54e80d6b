import type { PrefixTree } from '../../support/prefix-tree.ts';
import { viewLoops, type Ends } from './bulk.ts';
import type { NodeWeights } from './function-tree.ts';

/**
 * The weights of one tree. Few nodes of a large one have any of their own, so a number for every
 * node is made only for those who ask.
 */
export class Weights implements NodeWeights {
  /** By rising node, and none is zero. */
  readonly ends: Ends;
  private readonly tree: PrefixTree;
  /** The tree may grow later. */
  private readonly size: number;
  private own: Float64Array | undefined;
  private through: Float64Array | undefined;
  private whole: number | undefined;

  /** A node may be given many times, and a negative one is left out. */
  constructor(tree: PrefixTree, ...parts: Ends[]) {
    this.tree = tree;
    this.size = tree.size;
    this.ends = viewLoops().sumByNode(tree.size, ...parts);
  }

  private byNode(): Float64Array {
    const { nodes, weights } = this.ends;
    const all = new Float64Array(this.size);
    for (let at = 0; at < nodes.length; at++) all[nodes[at]] = weights[at];
    return all;
  }

  private addUp(): { total: Float64Array; sum: number } {
    const total = (this.through = this.byNode());
    return { total, sum: (this.whole = viewLoops().addToParents(this.tree.view(), total)) };
  }

  get self(): Float64Array {
    return (this.own ??= this.byNode());
  }

  get total(): Float64Array {
    return this.through ?? this.addUp().total;
  }

  /** It is exactly what the roots' totals add up to. */
  get sum(): number {
    return (this.whole ??= exactSum(this.ends.weights) ?? this.addUp().sum);
  }
}

/** Undefined if the order of adding could change it. */
function exactSum(weights: Float64Array): number | undefined {
  let sum = 0;
  for (let at = 0; at < weights.length; at++) {
    if (weights[at] < 0 || weights[at] % 1 !== 0) return undefined;
    sum += weights[at];
  }
  return sum <= Number.MAX_SAFE_INTEGER ? sum : undefined;
}
