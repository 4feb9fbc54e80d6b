/** Writes a line of text for each stack of a tree. See native/bulk/lines.h. */
import { bulk } from '../../support/native.ts';
import type { PrefixTree, TreeNodes } from '../../support/prefix-tree.ts';
import type { Ends } from '../views/bulk.ts';

/** By label: what is written for a frame, and the character that parts it from the next. */
export interface FrameTexts {
  bytes: Uint8Array;
  starts: Float64Array;
  longest: number;
}

/** What stands around a line's frames. */
export interface LineForm {
  opening: string;
  /** Without it, no weight is written. */
  beforeWeight?: string;
  closing: string;
  between: string;
}

interface LineLoops {
  packTexts(texts: string[], separator: number): FrameTexts;
  orderLines(nodes: TreeNodes, texts: FrameTexts, ends: Ends): Ends;
  writeLines(
    nodes: TreeNodes,
    texts: FrameTexts,
    lines: Ends,
    form: LineForm,
    cursor: Int32Array,
    into: Uint8Array,
  ): number;
}

const PIECE_BYTES = 256 << 10;

export function frameTexts(texts: string[], separator: ';' | ','): FrameTexts {
  return bulk<LineLoops>().packTexts(texts, separator.charCodeAt(0));
}

/** `ends` in the order of their texts. Those with the same text become one line. */
export function orderLines(tree: PrefixTree, texts: FrameTexts, ends: Ends): Ends {
  return bulk<LineLoops>().orderLines(tree.view(), texts, ends);
}

/** Each piece is valid until the next is taken. */
export function* writeLines(
  tree: PrefixTree,
  texts: FrameTexts,
  lines: Ends,
  form: LineForm,
): Generator<Uint8Array> {
  const piece = Buffer.allocUnsafe(PIECE_BYTES + texts.longest);
  const [nodes, cursor] = [tree.view(), new Int32Array(2)];
  while (cursor[0] < lines.nodes.length)
    yield piece.subarray(0, bulk<LineLoops>().writeLines(nodes, texts, lines, form, cursor, piece));
}
