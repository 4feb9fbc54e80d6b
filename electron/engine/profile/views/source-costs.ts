/** A source file with what each of its lines costs. */
import { statSync } from 'node:fs';
import { FileSource } from '../../bytes/byte-source.ts';
import type { Module } from '../../process/modules/module.ts';
import { ScriptModule } from '../../process/modules/script-module.ts';
import { attempt, UserError } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';
import type { CallTree } from './call-tree.ts';
import { costsBy, type Cost } from './key-costs.ts';

const LARGEST_SOURCE = 16 << 20;
const MOST_TEXTS_COMPARED = 16;

export interface SourceListing {
  /** Where it was read. */
  path: string;
  text: string;
  /** Only the lines that occur in stacks. */
  lines: (Cost & { line: number })[];
  /** What all stacks cost together. */
  sum: number;
  warning: string | null;
}

function tooLarge(path: string): UserError {
  return new UserError(`${path} is over 16 MiB, which is too large to show.`);
}

function readSource(path: string): string {
  const source = new FileSource(path);
  try {
    if (source.size <= LARGEST_SOURCE) return new TextDecoder().decode(source.read(0, source.size));
    throw tooLarge(path);
  } finally {
    source.close();
  }
}

function staleness(path: string, module: Module | undefined): string | null {
  const builtAt = module?.builtAt;
  if (builtAt === undefined) {
    return 'It is not known when the binary was built, so this file may have changed since.';
  }
  // An older version that is moved into place keeps its modification time, but not its ctime.
  const { mtimeMs = 0, ctimeMs = 0 } = attempt(() => statSync(path)) ?? {};
  if (Math.max(mtimeMs, ctimeMs) <= builtAt) return null;
  const event = module?.kind === 'script' ? 'the process read it' : 'the binary was built';
  return `This file has changed since ${event}, so its lines may have moved.`;
}

export type SourceText = Pick<SourceListing, 'path' | 'text' | 'warning'>;

/** `file` is as the debug data calls it. */
export function sourceOnDisk(file: string, path: string, module: Module | undefined): SourceText {
  return { path, text: readSource(path), warning: path === file ? staleness(path, module) : null };
}

/** A script as its process held it, if the capture has that. */
export function keptSource(module: Module | undefined, file: string): SourceText | undefined {
  if (!(module instanceof ScriptModule) || module.path !== file) return undefined;
  const texts = [...module.texts].slice(0, MOST_TEXTS_COMPARED).flatMap((read) => read() ?? []);
  const text = texts.at(0);
  if (text === undefined) return undefined;
  if (text.length > LARGEST_SOURCE) throw tooLarge(file);
  const warning = texts.every((each) => each === text)
    ? null
    : 'Several different scripts ran under this name. The first is shown, with the costs of all.';
  return { path: file, text, warning };
}

export function* listSource(tree: CallTree, file: string, source: SourceText): Work<SourceListing> {
  const { sum } = tree.weights();
  const costs = yield* costsBy(tree, (location) =>
    location.frames().map((frame) => (frame.file === file ? frame.line : null)),
  );
  return {
    ...source,
    lines: Array.from(costs, ([line, cost]) => ({ line, ...cost })).sort((a, b) => a.line - b.line),
    sum,
  };
}
