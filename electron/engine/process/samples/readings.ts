/** With two walks of 4,096 frames and their signal frames, the BPF program writes no more. */
export const MOST_READINGS = 1 << 15;

/** Single words of a process's memory: those that a walk in the kernel read. */
export class Readings {
  count = 0;
  addresses = new Float64Array(0);
  /** A low and a high half for each. */
  values = new Uint32Array(0);
  /** Open addressing; each slot holds a reading's number plus one. Made at the first lookup. */
  private slots = new Int32Array(0);
  private mask = 0;

  clear(): void {
    this.count = this.mask = 0;
  }

  /** For a writer that fills the arrays and sets `count` itself. */
  makeRoom(): void {
    if (this.addresses.length > 0) return;
    this.addresses = new Float64Array(MOST_READINGS);
    this.values = new Uint32Array(2 * MOST_READINGS);
    this.slots = new Int32Array(2 * MOST_READINGS);
  }

  add(address: number, low: number, high: number): void {
    this.makeRoom();
    if (this.count === MOST_READINGS) return;
    this.addresses[this.count] = address;
    this.values[2 * this.count] = low;
    this.values[2 * this.count++ + 1] = high;
  }

  private slotFor(address: number): number {
    const { slots, addresses, mask } = this;
    let slot = (Math.imul(address >>> 3, 0x9e3779b1) >>> 15) & mask;
    while (slots[slot] !== 0 && addresses[slots[slot] - 1] !== address) slot = (slot + 1) & mask;
    return slot;
  }

  /** The number of the reading at an address, or -1. */
  find(address: number): number {
    if (this.count === 0) return -1;
    if (this.mask === 0) {
      this.mask = 2 ** Math.ceil(Math.log2(2 * this.count)) - 1;
      this.slots.fill(0, 0, this.mask + 1);
      for (let at = 0; at < this.count; at++) this.slots[this.slotFor(this.addresses[at])] = at + 1;
    }
    return this.slots[this.slotFor(address)] - 1;
  }
}
