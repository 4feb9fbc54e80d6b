/**
 * Writes folded stacks: a line of `root;…;leaf WEIGHT` for each.
 *
 * The format is defined by what flamegraph.pl reads:
 * https://github.com/brendangregg/FlameGraph/blob/master/flamegraph.pl
 */
import { printable } from '../../support/text.ts';
import type { Ends } from '../views/bulk.ts';
import type { CallTree } from '../views/call-tree.ts';
import { frameTexts, orderLines, writeLines, type FrameTexts } from './stack-lines.ts';

export interface FoldedStack {
  /** Root first. */
  frames: string[];
  samples: number;
}

/** Nearly all names are, and asking is quicker than replacing. */
const IS_PLAIN = /^[ -:<-~]*$/;
const ENDS_IN_NUMBER = / [-+]?[\d.]+(e[-+]?\d+)? *$/i;

/** A semicolon separates frames, so one within a name, as in Rust's `[u8; 4]`, cannot stay. */
function foldedName(name: string): string {
  return IS_PLAIN.test(name) ? name : printable(name).replaceAll(';', ':');
}

function fold(tree: CallTree): { texts: FrameTexts; lines: Ends } {
  const { ends } = tree.weights();
  const texts = frameTexts(
    tree.functions.all.map(({ name }) => foldedName(name)),
    ';',
  );
  return { texts, lines: orderLines(tree.nodes, texts, ends) };
}

export function foldStacks(tree: CallTree): FoldedStack[] {
  const { nodes, weights } = fold(tree).lines;
  return Array.from(nodes, (leaf, line) => ({
    frames: tree.nodes.pathTo(leaf).map((node) => tree.functionAt(node).name),
    samples: weights[line],
  }));
}

/** The elements of `foldStacks` as JSON, which together can be longer than a string may be. */
export function foldedAsJson(
  tree: CallTree,
  quote: (name: string) => string,
): Iterable<Uint8Array> {
  const { lines } = fold(tree);
  const texts = frameTexts(
    tree.functions.all.map(({ name }) => quote(name)),
    ',',
  );
  const form = { opening: '{"frames":[', beforeWeight: '],"samples":', closing: '}', between: ',' };
  return writeLines(tree.nodes, texts, lines, form);
}

export function exportFolded(tree: CallTree): Iterable<Uint8Array> {
  const { texts, lines } = fold(tree);
  // Lines that all end in two numbers would be read as two runs.
  const isNumbered = lines.nodes.every((leaf) => ENDS_IN_NUMBER.test(tree.functionAt(leaf).name));
  const form = { opening: '', beforeWeight: isNumbered ? '; ' : ' ', closing: '\n', between: '' };
  return writeLines(tree.nodes, texts, lines, form);
}
