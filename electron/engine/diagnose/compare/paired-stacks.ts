/** Both walks' stacks in one tree, so that a box of one flame graph is the same box in the other. */
import type { Location } from '../../process/modules/location.ts';
import {
  INCOMPLETE,
  NO_PARENT,
  type Label,
  type StackProfile,
} from '../../profile/model/stack-profile.ts';
import { CallTree } from '../../profile/views/call-tree.ts';
import {
  layOutFlameGraph,
  type FlameBox,
  type FlameGraph,
  type FlameView,
} from '../../profile/views/flame-graph.ts';
import { SiteLocations } from '../../replay/site-location.ts';
import { Column } from '../../support/columns.ts';
import { PrefixTree } from '../../support/prefix-tree.ts';
import type { Sites } from '../../unwind/sites.ts';
import { isComplete } from '../../unwind/stop-reasons.ts';
import type { Walk } from '../../unwind/walk.ts';
import type { Judge } from './judge.ts';
import type { NamedSites } from './named-sites.ts';

/** In the third, a box is as wide as in the other two together, so that none is left out. */
export const GRAPH_SIDES = ['tables', 'pointers', 'difference'] as const;

/** A sample whose walk passes through a box, and the frame there, counted from the leaf. */
export interface PairedExample {
  sample: number;
  side: 'tables' | 'pointers';
  depth: number;
}

export interface PairedGraph extends FlameGraph {
  /** With the samples that pass through the box in each walk. */
  boxes: (FlameBox & { tables: number; pointers: number; example: PairedExample })[];
}

/** Even samples are the tables', and odd ones the frame pointers'. Start-up frames are left out. */
export class PairedStacks implements StackProfile {
  readonly stacks = new PrefixTree();
  readonly stack = new Column(Int32Array);
  readonly sampleTypes = GRAPH_SIDES.map((name) => ({ name, unit: 'count' }));
  readonly defaultType = 0;
  readonly facts = {};
  readonly moduleRanks: Map<string, number>;
  private readonly locations: SiteLocations;
  /** By pair of walks, its sample of the capture. */
  private readonly samples = new Column(Uint32Array);
  private readonly trees = GRAPH_SIDES.map(
    (_, type) => new CallTree(this, { unnamed: 'by-entry', inline: false, type }),
  );

  constructor(sites: Sites) {
    this.moduleRanks = sites.moduleRanks;
    this.locations = new SiteLocations(sites, true);
  }

  private addWalk(walk: Walk, depth: number, isWhole: boolean, names: NamedSites): void {
    let stack = isWhole && depth > 0 ? NO_PARENT : this.stacks.child(NO_PARENT, INCOMPLETE);
    for (let frame = depth - 1; frame >= 0; frame--)
      stack = this.stacks.child(stack, names.of(walk, frame).id);
    this.stack.push(stack);
  }

  add(judge: Judge, sample: number, names: NamedSites): void {
    this.samples.push(sample);
    const { tables, pointers } = judge;
    let { depth } = pointers;
    while (depth > 1 && judge.isStartUp(pointers.frames[depth - 1])) depth--;
    this.addWalk(tables, judge.within, isComplete(tables.stop), names);
    this.addWalk(pointers, depth, judge.looksWhole || judge.verdict === 'agree', names);
  }

  get sampleCount(): number {
    return this.stack.length;
  }

  location(id: number): Location {
    return this.locations.at(id);
  }

  value(sample: number, type: number): number {
    return GRAPH_SIDES[type] === 'difference' || sample % 2 === type ? 1 : 0;
  }

  labels(): Label[] {
    return [];
  }

  tree(side: (typeof GRAPH_SIDES)[number]): CallTree {
    return this.trees[GRAPH_SIDES.indexOf(side)];
  }

  /** By node, from the first of that side's walks to reach it. */
  private examples(side: (typeof GRAPH_SIDES)[number]): Map<number, PairedExample> {
    const [tree, type] = [this.tree(side), GRAPH_SIDES.indexOf(side)];
    const parents = tree.nodes.parents.values;
    const examples = new Map<number, PairedExample>();
    for (let walk = 0; walk < this.sampleCount; walk++) {
      if (this.value(walk, type) === 0) continue;
      const sample = this.samples.values[walk >> 1];
      let node = tree.leafOf(walk);
      for (let depth = 0; node !== NO_PARENT && !examples.has(node); node = parents[node]) {
        if (tree.functionAt(node).kind === 'incomplete') depth = Math.max(0, depth - 1);
        examples.set(node, { sample, side: walk % 2 ? 'pointers' : 'tables', depth: depth++ });
      }
    }
    return examples;
  }

  graph(side: (typeof GRAPH_SIDES)[number], view: FlameView): PairedGraph {
    const graph = layOutFlameGraph(this.tree(side), view);
    const examples = this.examples(side);
    const [tables, pointers] = this.trees.map((tree) => tree.weights().total);
    const boxes = graph.boxes.flatMap((box) => {
      const example = examples.get(box.node);
      return example
        ? { ...box, tables: tables[box.node], pointers: pointers[box.node], example }
        : [];
    });
    return { ...graph, boxes };
  }
}
