/** Runs in a utility process, so that the window never waits for the engine or dies with it. */
import type { Reply } from '../api/contract.ts';
import { createService } from '../api/service.ts';
import { Workbench } from '../api/workbench.ts';
import { describeFailure } from '../engine/support/errors.ts';
import { FileSearch } from '../engine/symbols/file-search.ts';
import type { FromEngine, ToEngine } from './engine-messages.ts';

let workbench = new Workbench(new FileSearch());
let service = createService(workbench);

async function answer(message: ToEngine): Promise<Reply> {
  if (message.type === 'call') return service(message.method, message.request);
  if (message.type === 'close') return { ok: true, value: await workbench.close() };
  workbench = new Workbench(new FileSearch(message.search));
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
