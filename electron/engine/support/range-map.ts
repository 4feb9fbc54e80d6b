/** `end` is exclusive. */
export interface Range {
  start: number;
  end: number;
}

/** A leaf's items are the values, and any other node's are nodes. */
interface Node {
  start: number;
  end: number;
  readonly isLeaf: boolean;
  readonly items: Range[];
  /** Only the map that has this number may change it. */
  readonly owner: number;
}

const MOST_ITEMS = 32;
const EMPTY = nodeOf([], true, 0);
let owners = 0;

function nodeOf(items: Range[], isLeaf: boolean, owner: number): Node {
  return { start: items.at(0)?.start ?? 0, end: items.at(-1)?.end ?? 0, isLeaf, items, owner };
}

function firstEndingAfter(items: Range[], address: number): number {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (items[middle].end <= address) low = middle + 1;
    else high = middle;
  }
  return low;
}

function gather(node: Node, into: Range[]): Range[] {
  if (node.isLeaf) into.push(...node.items);
  else for (const child of node.items) gather(child as Node, into);
  return into;
}

/**
 * Ranges that do not overlap, as in an address space: a new one takes the place of what it covers.
 * It is a B-tree whose copies share their nodes, so a copy is free and a change is logarithmic.
 */
export class RangeMap<T extends Range> {
  private root = EMPTY;
  private owner = ++owners;

  /** From the first range to the last. */
  get span(): Range {
    return this.root;
  }

  /** In order of address. */
  values(): T[] {
    return gather(this.root, []) as T[];
  }

  /** The range that holds an address, or else the next one. */
  from(address: number): T | undefined {
    if (this.root === EMPTY || !(address < this.root.end)) return undefined;
    for (let node = this.root; ;) {
      const item = node.items[firstEndingAfter(node.items, address)];
      if (node.isLeaf) return item as T;
      node = item as Node;
    }
  }

  at(address: number): T | undefined {
    const value = this.from(address);
    return value !== undefined && value.start <= address ? value : undefined;
  }

  /** The last range that ends at or before an address. */
  before(address: number): T | undefined {
    let found: Range | undefined;
    let isValue = true;
    for (let node: Node | undefined = this.root; node;) {
      const index = firstEndingAfter(node.items, address);
      if (index > 0) [found, isValue] = [node.items[index - 1], node.isLeaf];
      node = node.isLeaf ? undefined : (node.items.at(index) as Node | undefined);
    }
    while (!isValue) [found, isValue] = [(found as Node).items.at(-1), (found as Node).isLeaf];
    return found as T | undefined;
  }

  set(value: T): void {
    if (value.start < value.end) this.replace(value.start, value.end, [value]);
  }

  clear(start: number, end: number): void {
    if (start < end && (this.from(start)?.start ?? end) < end) this.replace(start, end, []);
  }

  copy(): RangeMap<T> {
    const copy = new RangeMap<T>();
    copy.root = this.root;
    this.owner = ++owners;
    return copy;
  }

  private replace(start: number, end: number, values: Range[]): void {
    const [below, above] = [this.at(start), this.at(end)];
    if (below && below.start < start) values.unshift({ ...below, end: start });
    if (above && above.start < end) values.push({ ...above, start: end });
    const nodes = this.edit(this.root, start, end, values);
    this.root = nodes.length > 1 ? nodeOf(nodes, false, this.owner) : (nodes.at(0) ?? EMPTY);
  }

  /** Puts `values` for all that overlaps the range, and returns the nodes that stand for this one. */
  private edit(shared: Node, start: number, end: number, values: Range[]): Node[] {
    const { owner } = this;
    const node =
      shared.owner === owner ? shared : nodeOf(shared.items.slice(), shared.isLeaf, owner);
    const { items, isLeaf } = node;
    const first = Math.min(firstEndingAfter(items, start), items.length - (isLeaf ? 0 : 1));
    let after = isLeaf ? first : first + 1;
    while (after < items.length && items[after].start < end) after++;
    const kept = isLeaf ? values : this.edit(items[first] as Node, start, end, values);
    if (!isLeaf && after > first + 1)
      kept.push(...this.edit(items[after - 1] as Node, start, end, []));
    if (kept.length === 1 && after === first + 1) items[first] = kept[0];
    else items.splice(first, after - first, ...kept);
    if (items.length === 0) return [];
    const upper = items.length > MOST_ITEMS ? items.splice(items.length >>> 1) : undefined;
    node.start = items[0].start;
    node.end = items[items.length - 1].end;
    return upper ? [node, nodeOf(upper, isLeaf, owner)] : [node];
  }
}
