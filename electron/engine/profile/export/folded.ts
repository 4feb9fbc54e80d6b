import { printable } from '../../support/text.ts';
import type { CallTree } from '../call-tree.ts';

export interface FoldedStack {
  /** Root first. */
  frames: string[];
  samples: number;
}

/** A semicolon separates frames, so one within a name, as in Rust's `[u8; 4]`, cannot stay. */
function foldedName(name: string): string {
  return printable(name).replaceAll(';', ':');
}

/** The distinct stacks by name, sorted. */
export function foldStacks(tree: CallTree): Map<string, FoldedStack> {
  const { self } = tree.weights();
  const safeNames = tree.functions.all.map(({ name }) => foldedName(name));
  const stacks = new Map<string, FoldedStack>();
  self.forEach((samples, leaf) => {
    if (samples === 0) return;
    const functions = tree.nodes.pathTo(leaf).map((node) => tree.nodes.labels.values[node]);
    const line = functions.map((id) => safeNames[id]).join(';');
    const known = stacks.get(line);
    if (known) known.samples += samples;
    else stacks.set(line, { frames: functions.map((id) => tree.functions.all[id].name), samples });
  });
  return new Map([...stacks].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function* exportFolded(tree: CallTree): Generator<string> {
  for (const [line, { samples }] of foldStacks(tree)) yield `${line} ${samples}\n`;
}
