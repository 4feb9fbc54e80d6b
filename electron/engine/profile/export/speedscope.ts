/**
 * speedscope's own format, with one sample for each distinct stack.
 *
 * Follows its schema:
 * https://www.speedscope.app/file-format-schema.json
 */
import type { CallTree } from '../views/call-tree.ts';
import { describeView } from './caption.ts';
import { frameTexts, writeLines } from './stack-lines.ts';

const UNITS = ['nanoseconds', 'microseconds', 'milliseconds', 'seconds', 'bytes'];

export function* exportSpeedscope(tree: CallTree, title: string): Generator<string | Uint8Array> {
  const { ends, sum } = tree.weights();
  const { name, unit } = tree.profile.sampleTypes[tree.view.type];
  const head = {
    $schema: 'https://www.speedscope.app/file-format-schema.json',
    exporter: 'Unspool',
    name: title,
    shared: {
      frames: tree.functions.all.map(({ name, module }) => ({ name, file: module || undefined })),
    },
  };
  const profile = {
    type: 'sampled',
    // This is the name that speedscope shows above the graph.
    name: [`${title}: ${name}`, ...describeView(tree)].join('; '),
    unit: UNITS.includes(unit) ? unit : 'none',
    startValue: 0,
    endValue: sum,
    weights: Array.from(ends.weights),
  };
  // The stacks are written one by one, as together they can be longer than a string may be.
  const opened = (value: object): string => JSON.stringify(value).slice(0, -1);
  yield `${opened(head)},"profiles":[${opened(profile)},"samples":[`;
  const ids = frameTexts(
    tree.functions.all.map((_, id) => String(id)),
    ',',
  );
  yield* writeLines(tree.nodes, ids, ends, { opening: '[', closing: ']', between: ',' });
  yield ']}]}\n';
}
