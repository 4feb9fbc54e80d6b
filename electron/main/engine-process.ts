/** Runs in a utility process, so that the window never waits for the engine or dies with it. */
import type { Reply } from '../contract/contract.ts';
import { userEnvironment } from '../engine/support/environment.ts';
import { describeFailure } from '../engine/support/errors.ts';
import { createService } from '../workbench/service.ts';
import { Workbench } from '../workbench/workbench.ts';
import type { FromEngine, ToEngine } from './engine-messages.ts';

// A fuse makes Electron remove this, and our requests read it for themselves.
const { NODE_EXTRA_CA_CERTS } = userEnvironment();
if (NODE_EXTRA_CA_CERTS) process.env.NODE_EXTRA_CA_CERTS = NODE_EXTRA_CA_CERTS;

let workbench = new Workbench();
let service = createService(workbench);

async function answer(message: ToEngine): Promise<Reply> {
  if (message.type === 'call') return service(message.method, message.request);
  if (message.type === 'close') return { ok: true, value: await workbench.close() };
  workbench = new Workbench(message.search);
  service = createService(workbench);
  return { ok: true, value: await workbench.openAtStart(message.files, message.pid) };
}

process.parentPort.on('message', (event) => {
  const message = event.data as ToEngine;
  void answer(message)
    .catch((error: unknown): Reply => ({ ok: false, error: describeFailure(error) }))
    .then((reply) =>
      process.parentPort.postMessage({ id: message.id, reply } satisfies FromEngine),
    );
});
