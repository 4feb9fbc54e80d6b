// Control characters, line separators, and the marks that reorder text around them.
const UNPRINTABLE = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Makes a name from a binary or a process safe to print: it cannot move the cursor or end a line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
  });
}

export function grouped(value: number): string {
  // Sums of fractions end in noise.
  const text = String(Number.isInteger(value) ? value : Number(value.toPrecision(12)));
  return text.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

/** Never rounds a part up to 100% or down to 0%, which would hide the exceptions. */
export function percent(part: number, whole: number): string {
  const share = whole === 0 ? 0 : (100 * part) / whole;
  const shown = part > 0 && part < whole ? Math.min(99.99, Math.max(0.01, share)) : share;
  return `${shown.toFixed(2)}%`;
}

export function signed(value: number | bigint): string {
  return value < 0 ? String(value) : `+${value}`;
}

export function hexBytes(bytes: Uint8Array, separator = ' '): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(separator);
}

/** `alignment` has an `l` or an `r` for each column. Cells are made printable. */
export function tableLines(alignment: string, rows: string[][], indent = ''): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = [...alignment].map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column].length), 0),
  );
  return cells.map((row) => {
    const padded = row.map((cell, column) => {
      if (alignment[column] === 'r') return cell.padStart(widths[column]);
      return column === row.length - 1 ? cell : cell.padEnd(widths[column]);
    });
    return (indent + padded.join('  ')).trimEnd();
  });
}
