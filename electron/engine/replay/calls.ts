import { Column } from '../support/columns.ts';
import { PrefixTree } from '../support/prefix-tree.ts';
import { functionStart } from '../unwind/roots/site-code.ts';
import type { Site } from '../unwind/sites.ts';

export const NO_CALL = -1;

/** As a `FrameList` has them. */
export interface Frames {
  frames: Site[];
  slots: ArrayLike<number>;
  depth: number;
}

/**
 * Interns stacks as paths of calls from the root. A call's _place_ is its callee together with the
 * distance of its return address from the root; two calls at one place differ in their caller.
 */
export class Calls {
  readonly tree = new PrefixTree();
  /** These two number pairs. Each is a root, whose negative parent is the complement of the pair's first half. */
  private readonly places = new PrefixTree();
  private readonly callers = new PrefixTree();
  /** By a module's id, and then by their start. */
  private readonly functions: (Map<number, number> | undefined)[] = [];
  private readonly functionOfSite: (number | undefined)[] = [];
  private readonly sites = new Map<number, Site>();
  private readonly depths = new Column(Int32Array);
  /** By function, one of its sites. */
  readonly examples: Site[] = [];
  /** The last stack, from its root, as most of the next is the same. */
  private readonly last = { nodes: [] as number[], sites: [] as Site[], distances: [] as number[] };

  functionOf(site: Site): number {
    let id = this.functionOfSite[site.id];
    if (id !== undefined) return id;
    const start = functionStart(site) ?? site.address;
    const known = (this.functions[site.module.id] ??= new Map<number, number>());
    known.set(start, (id = known.get(start) ?? this.examples.push(site) - 1));
    while (this.functionOfSite.length < site.id) this.functionOfSite.push(undefined);
    return (this.functionOfSite[site.id] = id);
  }

  /** Returns the nodes by level. The call that made frame `n` is at level `depth - 2 - n`. */
  add({ frames, slots, depth }: Frames, top: number): readonly number[] {
    const { nodes, sites, distances } = this.last;
    let isAsBefore = sites[0] === frames[depth - 1];
    sites[0] = frames[depth - 1];
    for (let level = 0, node = NO_CALL; level < depth - 1; level++) {
      const caller = depth - 1 - level;
      const [callee, distance] = [frames[caller - 1], (top - slots[caller]) | 0];
      isAsBefore &&= sites[level + 1] === callee && distances[level] === distance;
      if (!isAsBefore) {
        const place = this.places.child(~this.functionOf(callee), distance);
        nodes[level] = this.tree.child(node, this.callers.child(~place, frames[caller].id));
        if (nodes[level] === this.depths.length) {
          this.depths.push(level);
          this.sites.set(frames[caller].id, frames[caller]);
        }
        [sites[level + 1], distances[level]] = [callee, distance];
      }
      node = nodes[level];
    }
    sites.length = depth;
    return nodes;
  }

  parentOf(call: number): number {
    return this.tree.parents.values[call];
  }

  levelOf(call: number): number {
    return call === NO_CALL ? -1 : this.depths.values[call];
  }

  /** The same for two calls if they have one place and one return address. */
  callerOf(call: number): number {
    return this.tree.labels.values[call];
  }

  /** The id of the site that it returns to. */
  siteOf(call: number): number {
    return this.callers.labels.values[this.callerOf(call)];
  }

  callerSiteOf(call: number): Site | undefined {
    return this.sites.get(this.siteOf(call));
  }

  placeOf(call: number): number {
    return ~this.callers.parents.values[this.callerOf(call)];
  }

  calleeOf(call: number): number {
    return ~this.places.parents.values[this.placeOf(call)];
  }

  distanceOf(call: number): number {
    return this.places.labels.values[this.placeOf(call)];
  }

  /** The innermost call that both paths have. */
  shared(one: number, other: number): number {
    while (one !== other) {
      if (this.levelOf(one) < this.levelOf(other)) other = this.parentOf(other);
      else one = this.parentOf(one);
    }
    return one;
  }
}
