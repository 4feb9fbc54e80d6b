/** What the other panes show for a box. */
import type { Request, Responses } from '../contract/contract.ts';
import { explainNames } from '../engine/process/modules/location.ts';
import type { CallTree } from '../engine/profile/views/call-tree.ts';
import { heaviestLocation } from '../engine/profile/views/location-costs.ts';
import { CaptureSession } from './capture-session.ts';
import type { Session } from './session.ts';
import type { Workbench } from './workbench.ts';

function codeOf(session: Session, tree: CallTree, node: number): Responses['inspectNode'] {
  const location = heaviestLocation(tree, node);
  return location
    ? { names: explainNames(location), binary: session.handleOf(location.module.id) }
    : null;
}

/** No sample passes through it. */
const ABSENT_NODE = -2;

async function withNode<Asked extends Request<'listSamples' | 'listTracks'>>(
  session: Session,
  { boxes }: Workbench,
  request: Asked,
): Promise<Asked> {
  if (request.box === undefined) return request;
  const node = boxes.findFunction(await session.namedTree(request), request.box);
  return { ...request, node: node ?? ABSENT_NODE };
}

export async function listSamples(
  workbench: Workbench,
  request: Request<'listSamples'>,
): Promise<Responses['listSamples']> {
  const session = workbench.captureSession;
  return session.samples.listSamples(await withNode(session, workbench, request));
}

export async function listTracks(
  workbench: Workbench,
  request: Request<'listTracks'>,
): Promise<Responses['listTracks']> {
  const session = workbench.captureSession;
  return session.samples.listTracks(await withNode(session, workbench, request));
}

export async function inspectNode(
  { session }: Workbench,
  request: Request<'inspectNode'>,
): Promise<Responses['inspectNode']> {
  return codeOf(session, await session.namedTree(request), request.node);
}

export async function locateBox(
  { session, boxes }: Workbench,
  { box, filter, ...walks }: Request<'locateBox'>,
): Promise<Responses['locateBox']> {
  const tree = await session.namedTree(walks);
  const node = boxes.findFunction(tree, box);
  if (node === undefined) return null;
  const { name, kind } = tree.functionAt(node);
  const found = { node, box: boxes.boxOf(tree, node), function: name };
  if (!(session instanceof CaptureSession))
    return { ...found, sample: null, code: codeOf(session, tree, node) };

  const first =
    (await session.samples.firstSample({ ...walks, node, filter })) ??
    (await session.samples.firstSample({ ...walks, node, filter: 'all' }));
  const isKernel = kind === 'kernel';
  return {
    ...found,
    sample: first ? { index: first.index, frame: isKernel ? null : first.frame } : null,
    code: isKernel ? codeOf(session, tree, node) : null,
  };
}
