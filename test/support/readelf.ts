/** readelf's rows, as the oracle for ours. */
import { tool } from './machine.ts';

const FDE = /^[0-9a-f]+ [0-9a-f]+ [0-9a-f]+ FDE cie=([0-9a-f]+) pc=([0-9a-f]+)\.\.([0-9a-f]+)/;
const CIE = /^([0-9a-f]+) [0-9a-f]+ [0-9a-f]+ CIE/;
const ROW = /^([0-9a-f]{16}) (.*)/;

export function rowText({ start, end, cfa, ra, fp }) {
  return `${start} ${end} ${cfa} ${ra} ${fp}`;
}

/** Each row as `rowText` gives it, sorted by address. */
export function readelfRows(binary, section = '.eh_frame') {
  const dump = tool('readelf', ['-wN', '--debug-dump=frames-interp', binary]);
  const text = dump
    .split(/^Contents of the /m)
    .find((part) => part.replace('.zdebug', '.debug').startsWith(`${section} `));
  const cies = new Map();
  const fdes = [];
  let record, columns, match;
  for (const line of text.split('\n')) {
    if ((match = CIE.exec(line))) cies.set(match[1], (record = { rows: [] }));
    else if ((match = FDE.exec(line))) {
      const [start, end] = [match[2], match[3]].map((digits) => BigInt(`0x${digits}`));
      fdes.push((record = { cie: cies.get(match[1]), start, end, rows: [] }));
    } else if (line.startsWith('   LOC')) columns = line.trim().split(/\s+/).slice(1);
    else if ((match = ROW.exec(line))) {
      const cells = match[2].trim().split(/\s+(?!\()/);
      const cell = (...names) => cells[columns.findIndex((name) => names.includes(name))] ?? 'u';
      record.rows.push({
        at: BigInt(`0x${match[1]}`),
        cfa: cells[0],
        ra: cell('ra'),
        fp: cell('rbp', 'x29'),
      });
    }
  }
  const hex = (value) => `0x${value.toString(16)}`;
  return fdes
    .sort((a, b) => Number(a.start - b.start))
    .flatMap(({ cie, start, end, rows }) => {
      // For an FDE that changes nothing, readelf prints no row, and its CIE's holds.
      const own = rows.length > 0 ? rows : [{ ...cie.rows.at(-1), at: start }];
      return own.flatMap((row, index) => {
        const next = own[index + 1]?.at ?? end;
        const stop = next < end ? next : end;
        return row.at < stop ? [rowText({ ...row, start: hex(row.at), end: hex(stop) })] : [];
      });
    });
}

/** The first few places where two long lists differ. */
export function differences(ours, theirs) {
  const found = [];
  for (let at = 0; at < Math.max(ours.length, theirs.length) && found.length < 5; at++) {
    if (ours[at] !== theirs[at]) found.push({ ours: ours[at], theirs: theirs[at] });
  }
  return found;
}
