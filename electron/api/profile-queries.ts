/** The page's questions about the names and costs of whatever is open. */
import { existsSync } from 'node:fs';
import { healthOf } from '../engine/profile/health.ts';
import { heaviestLocation } from '../engine/profile/location-costs.ts';
import { moduleCosts, moduleReports } from '../engine/profile/module-costs.ts';
import { outlineOf } from '../engine/profile/outline.ts';
import { Profile } from '../engine/profile/profile.ts';
import { listSource } from '../engine/profile/source-costs.ts';
import { functionRows, neighboursOf } from '../engine/profile/top.ts';
import { UserError } from '../engine/support/errors.ts';
import { explainNames } from '../engine/symbols/location.ts';
import { buildIdOf } from '../engine/symbols/wanted-files.ts';
import type { Page, Request, Responses } from './contract.ts';
import type { Workbench } from './workbench.ts';

export async function summarize(
  { session }: Workbench,
  view: Request<'profileSummary'>,
): Promise<Responses['profileSummary']> {
  const tree = await session.namedTree(view);
  return {
    health: tree.profile instanceof Profile ? healthOf(tree.profile) : null,
    total: tree.weights().sum,
    modules: moduleCosts(tree).map((cost) => ({
      ...cost,
      binary: session.handleOf(cost.moduleId),
    })),
  };
}

const MOST_NEIGHBOURS = 1000;

function pageOf<Row>(rows: Row[], { offset, limit }: { offset: number; limit: number }): Page<Row> {
  return { total: rows.length, rows: rows.slice(offset, offset + limit) };
}

export async function listCallTree(
  { session }: Workbench,
  request: Request<'listCallTree'>,
): Promise<Responses['listCallTree']> {
  return pageOf(outlineOf(await session.namedTree(request), request), request);
}

export async function listFunctionCosts(
  { session }: Workbench,
  request: Request<'listFunctionCosts'>,
): Promise<Responses['listFunctionCosts']> {
  const rows = functionRows(await session.namedTree(request), request.order);
  const search = request.search.toLowerCase();
  return pageOf(
    rows.filter((row) => row.function.toLowerCase().includes(search)),
    request,
  );
}

export async function listNeighbours(
  { session }: Workbench,
  request: Request<'listNeighbours'>,
): Promise<Responses['listNeighbours']> {
  const { callers, callees } = neighboursOf(await session.namedTree(request), request.id);
  return { callers: callers.slice(0, MOST_NEIGHBOURS), callees: callees.slice(0, MOST_NEIGHBOURS) };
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
  const reports = moduleReports(await session.namedTree(request));
  return reports.find(({ moduleId }) => moduleId === request.moduleId) ?? null;
}

export async function inspectNode(
  { session }: Workbench,
  request: Request<'inspectNode'>,
): Promise<Responses['inspectNode']> {
  const tree = await session.namedTree(request);
  const location = heaviestLocation(tree, request.node);
  return location
    ? { names: explainNames(location), binary: session.handleOf(location.module.id) }
    : null;
}

export async function showSource(
  { session, search, debuginfod }: Workbench,
  request: Request<'listSource'>,
): Promise<Responses['listSource']> {
  const { file } = request;
  const module = session.modules.at(request.moduleId);
  const buildId = module && buildIdOf(module);
  const path =
    search.atPath(file).find((place) => existsSync(place)) ??
    (buildId && (await debuginfod.fetchSource(buildId, file)));
  if (!path) {
    throw new UserError(
      `${file} is not on this machine.`,
      file.startsWith('/')
        ? 'Put it at that path under --sysroot, or name a debuginfod server that has it.'
        : 'Its path is relative to a folder that the build did not record.',
    );
  }
  return listSource(await session.namedTree(request), file, path, module?.names?.elf.name ?? null);
}
