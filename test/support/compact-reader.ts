/** Reads an exported compact table, from nothing but its description in docs/tables.md. */
const KINDS = ['none', 'plain', 'load', 'plt', 'root', 'signal', 'stack-switch', 'unsupported'];

export function compactLookup(table) {
  const [rowBytes, addressBits, unit] = table.subarray(5, 8);
  const first = Number(table.readBigUInt64LE(8));
  const [rules, pages] = [table.readUInt32LE(16), table.readUInt32LE(20)];
  const pagesAt = 32 + 16 * rules;
  const rowsAt = pagesAt + 4 * (pages + 1);
  const pageSize = 2 ** addressBits;
  const row = (index) => table.readUIntLE(rowsAt + index * rowBytes, rowBytes);

  return (address) => {
    const distance = Math.floor((address - first) / unit);
    const page = Math.floor(distance / pageSize);
    if (page < 0 || page >= pages) return { kind: 'none' };
    let [low, high] = [page, page + 1].map((each) => table.readUInt32LE(pagesAt + 4 * each));
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (row(middle) % pageSize <= distance % pageSize) low = middle + 1;
      else high = middle;
    }
    const at = 32 + 16 * (low === 0 ? 0 : Math.floor(row(low - 1) / pageSize));
    return {
      kind: KINDS[table[at] & 0x3f],
      isSigned: (table[at] & 0x40) !== 0,
      register: table[at + 1],
      operand: table[at + 2],
      offset: table.readInt32LE(at + 4),
      ra: [table[at + 3] & 15, table.readInt32LE(at + 8)],
      fp: [table[at + 3] >> 4, table.readInt32LE(at + 12)],
    };
  };
}
