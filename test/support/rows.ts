/** Compares lists of rows by what they say at each address, however they are split. */
export function parseRow(text) {
  const [start, end, cfa, ra, fp] = text.split(/ (?!\()/);
  return { start, end, cfa, ra, fp };
}

/** Returns the first few differences, and how many of `theirs` had a counterpart. */
export function compareByAddress(ours, theirs) {
  const fields = ['cfa', 'ra', 'fp'];
  const found = [];
  let [next, compared] = [0, 0];
  for (const their of theirs) {
    while (next < ours.length && +ours[next].end <= +their.start) next++;
    let reached = +their.start;
    for (let at = next; at < ours.length && +ours[at].start < +their.end; at++) {
      if (+ours[at].start <= reached) reached = +ours[at].end;
      if (fields.some((field) => ours[at][field] !== their[field]))
        found.push({ our: ours[at], their });
    }
    if (reached >= +their.end) compared++;
  }
  return { differences: found.slice(0, 5), compared };
}
