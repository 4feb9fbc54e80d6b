import { Column } from './columns.ts';
import { bulk } from './native.ts';

/** For native code that only reads. */
export interface TreeNodes {
  parents: Int32Array;
  labels: Int32Array;
}

/** See native/bulk/tree.h. */
export interface LentTree extends TreeNodes {
  slots: Int32Array;
  /** How many nodes there are, and how many of them are in `slots`. */
  counts: Int32Array;
}

/** Between these sizes a tree grows sixteenfold: room costs nothing until it is used, and copies do. */
const LARGE = 1 << 16;
const HUGE = 1 << 23;

/**
 * Interns paths: each node is a parent and a label, and a parent's number is below its children's.
 * It serves for stacks of sites and for trees of functions. Roots have negative parents.
 */
export class PrefixTree {
  readonly parents = new Column(Int32Array);
  readonly labels = new Column(Int32Array);
  /**
   * Open addressing; each slot holds a node's number plus one. Most nodes of a large tree come
   * straight after their parents, and are found there instead.
   */
  private slots = new Int32Array(1024);
  private hashed = 0;

  get size(): number {
    return this.parents.length;
  }

  private slotFor(parent: number, label: number): number {
    const { slots } = this;
    const mask = slots.length - 1;
    const mixed = Math.imul(parent, 0x9e3779b1) ^ Math.imul(label, 0x85ebca6b);
    let slot = (mixed ^ (mixed >>> 15)) & mask;
    for (let node = slots[slot] - 1; node >= 0; node = slots[slot] - 1) {
      if (this.parents.values[node] === parent && this.labels.values[node] === label) break;
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  child(parent: number, label: number): number {
    const next = parent + 1;
    if (parent >= 0 && next === this.size) return this.add(parent, label);
    if (parent >= 0 && this.parents.values[next] === parent && this.labels.values[next] === label)
      return next;
    const slot = this.slotFor(parent, label);
    if (this.slots[slot] !== 0) return this.slots[slot] - 1;
    const node = this.add(parent, label);
    this.slots[slot] = node + 1;
    if (2 * ++this.hashed > this.slots.length) this.growSlots(0);
    return node;
  }

  private add(parent: number, label: number): number {
    if (this.parents.length === this.parents.values.length) this.reserve(1);
    this.parents.push(parent);
    return this.labels.push(label);
  }

  /** Makes room for so many more nodes. */
  reserve(count: number): void {
    const { size, parents, labels } = this;
    if (size + count <= parents.values.length) return;
    const room = size < LARGE ? count : Math.max(count, Math.min(16 * size, HUGE) - size);
    parents.reserve(room);
    labels.reserve(room);
  }

  private growSlots(room: number): void {
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * (this.hashed + room))));
    if (this.hashed > 0) bulk<{ fillSlots(tree: LentTree): void }>().fillSlots(this.lent());
  }

  private lent(): LentTree {
    const { parents, labels, slots } = this;
    const counts = Int32Array.of(this.size, this.hashed);
    return { parents: parents.values, labels: labels.values, slots, counts };
  }

  /** Lets native code add nodes, with room for at least so many. Nothing else may add any meanwhile. */
  lend<T>(room: number, action: (tree: LentTree) => T): T {
    this.reserve(room);
    if (2 * (this.hashed + room) > this.slots.length) this.growSlots(room);
    const tree = this.lent();
    try {
      return action(tree);
    } finally {
      this.parents.length = this.labels.length = tree.counts[0];
      this.hashed = tree.counts[1];
    }
  }

  /** Its first so many nodes, which are a tree too. */
  view(size = this.size): TreeNodes {
    const { parents, labels } = this;
    return { parents: parents.values.subarray(0, size), labels: labels.values.subarray(0, size) };
  }

  /** The nodes from the root down to `node`. */
  pathTo(node: number): number[] {
    const path: number[] = [];
    for (let at = node; at >= 0; at = this.parents.values[at]) path.push(at);
    return path.reverse();
  }
}
