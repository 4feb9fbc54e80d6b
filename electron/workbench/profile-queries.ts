/** The page's questions about the names and costs of whatever is open. */
import { existsSync } from 'node:fs';
import type { Request, Responses } from '../contract/contract.ts';
import { parseAddress } from '../engine/bytes/addresses.ts';
import { healthOf } from '../engine/profile/model/health.ts';
import { Profile } from '../engine/profile/model/profile.ts';
import { layOutFlameGraph } from '../engine/profile/views/flame-graph.ts';
import { hasNegative } from '../engine/profile/views/function-tree.ts';
import { instructionCosts } from '../engine/profile/views/location-costs.ts';
import { moduleCosts, moduleReports } from '../engine/profile/views/module-costs.ts';
import { outlineOf } from '../engine/profile/views/outline.ts';
import {
  keptSource,
  listSource,
  sourceOnDisk,
  type SourceText,
} from '../engine/profile/views/source-costs.ts';
import { functionRows, neighboursOf } from '../engine/profile/views/top.ts';
import { Trust } from '../engine/profile/views/trust.ts';
import { UserError } from '../engine/support/errors.ts';
import { boxed, boxedGraph, costPage, matching } from './boxed.ts';
import { derived } from './lru-cache.ts';
import type { Workbench } from './workbench.ts';

export async function summarize(
  { session, tasks }: Workbench,
  view: Request<'profileSummary'>,
): Promise<Responses['profileSummary']> {
  const tree = await session.namedTree(view);
  const {
    profile,
    view: { filter, range, transforms },
  } = tree;
  const total = tree.weights().sum;
  const whole = session.tree({ ...view, labels: [], range: undefined, transforms: [] });
  const isNarrowed = filter.length + transforms.length > 0 || range !== null;
  const health = profile instanceof Profile ? healthOf(profile) : null;
  const chosenHealth =
    profile instanceof Profile && isNarrowed
      ? healthOf(profile, (sample) => tree.includes(sample))
      : health;
  const wholeTotal = whole.weights().sum;
  const costs = await tasks.run('Counting', moduleCosts(tree));
  const modules = costs.map((cost) => ({ ...cost, binary: session.handleOf(cost.moduleId) }));
  return { health, chosenHealth, total, wholeTotal, transforms, modules };
}

export async function flameGraph(
  { document, boxes }: Workbench,
  request: Request<'flameGraph'>,
): Promise<Responses['flameGraph']> {
  const captureTree = request.trust ? document.captureSession.tree(request) : undefined;
  const shown = await document.session.namedTree(request);
  if (derived(shown.weights(), 'negative', () => hasNegative(shown.weights().ends.weights))) {
    throw new UserError(
      'The profile has negative values, as a difference of two does, and a flame graph cannot show those.',
      'Use the call tree or the functions, or open the two that it was made from.',
    );
  }
  const graph = boxedGraph(boxes, shown, request, (zoom) =>
    layOutFlameGraph(shown, { ...request, zoom }),
  );
  if (captureTree === undefined) return graph;
  const trust = derived(captureTree.weights(), 'trust', () => new Trust(captureTree));
  return { ...graph, boxes: graph.boxes.map((box) => ({ ...box, trust: trust.of(box.node) })) };
}

const MOST_NEIGHBOURS = 1000;

export async function listCallTree(
  { session, boxes }: Workbench,
  request: Request<'listCallTree'>,
): Promise<Responses['listCallTree']> {
  const tree = await session.namedTree(request);
  const key = ['outline', request.inverted, request.opened, request.closed];
  const rows = derived(tree.weights(), key, () => outlineOf(tree, request));
  return costPage(boxes, tree, rows, request, (row, node) =>
    request.inverted
      ? row.depth === 0 && row.id === tree.nodes.labels.values[node]
      : row.node === node,
  );
}

export async function listFunctionCosts(
  { session, boxes }: Workbench,
  request: Request<'listFunctionCosts'>,
): Promise<Responses['listFunctionCosts']> {
  const tree = await session.namedTree(request);
  const { order, search } = request;
  const rows = derived(tree.weights(), ['functions', order], () => functionRows(tree, order));
  return costPage(boxes, tree, matching(rows, search), request);
}

export async function listNeighbours(
  { session, boxes }: Workbench,
  request: Request<'listNeighbours'>,
): Promise<Responses['listNeighbours']> {
  const tree = await session.namedTree(request);
  const { callers, callees } = neighboursOf(tree, request.id);
  return {
    // A caller's row is counted at the node of the call.
    callers: callers
      .slice(0, MOST_NEIGHBOURS)
      .map((row) => ({ ...row, box: boxes.boxOf(tree, tree.nodes.parents.values[row.node]) })),
    callees: boxed(boxes, tree, callees.slice(0, MOST_NEIGHBOURS)),
    sum: tree.weights().sum,
  };
}

export async function listLabels(
  { session }: Workbench,
  request: Request<'listLabels'>,
): Promise<Responses['listLabels']> {
  return (await session.countedLabels(request)).list(request.limit, request.search);
}

export async function describeModule(
  { session }: Workbench,
  request: Request<'describeModule'>,
): Promise<Responses['describeModule']> {
  const tree = await session.namedTree(request);
  const reports = derived(tree.weights(), 'modules', () => moduleReports(tree));
  const report = reports.find(({ moduleId }) => moduleId === request.moduleId);
  return report ? { ...report, sum: tree.weights().sum } : null;
}

export async function listInstructionCosts(
  workbench: Workbench,
  request: Request<'listInstructionCosts'>,
): Promise<Responses['listInstructionCosts']> {
  const module = workbench.moduleOf(request.binary);
  const elf = module?.binary?.elf;
  if (!module || !elf) return null;
  const [start, end] = [request.start, request.end].map((at) => elf.relative(parseAddress(at)));
  const tree = await workbench.session.namedTree(request);
  return workbench.tasks.run('Counting', instructionCosts(tree, module, start, end));
}

const UNCHECKED = 'This file was found by its name alone, and may not be the version that ran.';

async function findSource(
  { document: { session, finder } }: Workbench,
  { file, moduleId }: Request<'listSource'>,
): Promise<SourceText> {
  const module = session.modules.at(moduleId);
  const kept = keptSource(module, file);
  if (kept) return kept;
  if (module?.kind === 'script' && /^<.*>$/.test(file))
    throw new UserError(
      `${file} is no file: that code was frozen into the runtime, or made from a string.`,
    );
  if (module?.kind === 'script' && !file.startsWith('/')) {
    const below = finder.search.belowDebugFolders(file).find((place) => existsSync(place));
    if (below) return { ...sourceOnDisk(file, below, module), warning: UNCHECKED };
    throw new UserError(
      `The process did not say which folder ${file} is in.`,
      'Name that folder, such as src/main/java, with --debug-dir.',
    );
  }
  const buildId = module?.buildId;
  const path =
    finder.search.atPath(file).find((place) => existsSync(place)) ??
    (buildId && (await finder.fetchSource(buildId, file)));
  if (!path) {
    throw new UserError(
      `${file} is not on this machine.`,
      file.startsWith('/')
        ? 'Put it at that path under --sysroot, or name a debuginfod server that has it.'
        : 'Its path is relative to a folder that the build did not record.',
    );
  }
  return sourceOnDisk(file, path, module);
}

export async function showSource(
  workbench: Workbench,
  request: Request<'listSource'>,
): Promise<Responses['listSource']> {
  const source = await findSource(workbench, request);
  const tree = await workbench.session.namedTree(request);
  return workbench.tasks.run('Counting', listSource(tree, request.file, source));
}
