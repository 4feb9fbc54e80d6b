import { UserError } from '../../support/errors.ts';
import type { WorkOptions } from '../../support/work.ts';
import type { CallTree } from '../views/call-tree.ts';
import { hasNegative } from '../views/function-tree.ts';
import type { Naming } from '../views/functions.ts';

export const EXPORT_FORMATS = ['folded', 'pprof', 'speedscope', 'svg'] as const;

export type ExportFormat = (typeof EXPORT_FORMATS)[number];

/** Data keeps each unnamed address, to be named later. What is only looked at joins them. */
export function unnamedFor(format: ExportFormat | 'top'): Naming['unnamed'] {
  return format === 'top' || format === 'svg' ? 'by-entry' : 'by-address';
}

/** The pieces of the file, each valid until the next is taken. A format's code is loaded only when it is asked for. */
export async function exportProfile(
  tree: CallTree,
  format: ExportFormat,
  name: string,
  job: WorkOptions = {},
): Promise<Iterable<string | Uint8Array>> {
  const title = (await import('./caption.ts')).titleOf(tree, name);
  if (format === 'pprof') return (await import('./pprof.ts')).exportPprof(tree, title, job);
  if (format === 'folded') return (await import('./folded.ts')).exportFolded(tree);
  if (hasNegative(tree.weights().ends.weights)) {
    throw new UserError(
      `${title} has negative values, as a difference of two profiles does, and ${format} cannot show those.`,
      'Export it as pprof or folded.',
    );
  }
  if (format === 'svg') return (await import('./svg.ts')).exportSvg(tree, title);
  return (await import('./speedscope.ts')).exportSpeedscope(tree, title);
}
