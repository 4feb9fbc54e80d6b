/** The workbench outlives a browser that goes away and a file that changes under it. */
import { once } from 'node:events';
import { copyFileSync, globSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';

import { afterAll, beforeAll, expect, test } from 'vitest';
import { serve } from '../support/cli.ts';
import { scratchPath, systemLibrary, until } from '../support/machine.ts';
import { listen } from '../support/servers.ts';

let server;

beforeAll(async () => {
  server = await serve();
});
afterAll(() => server[Symbol.asyncDispose]());

function addressOf(path, parameters = {}) {
  const url = Object.assign(new URL(server.url), { pathname: path });
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url;
}

async function post(url, body, signal) {
  return (await fetch(url, { method: 'POST', body, signal })).json();
}

const call = (method, parameters = {}, signal) =>
  post(addressOf(`/api/${method}`), JSON.stringify(parameters), signal);

/** Sends the start of a long body. */
function begin(url) {
  const sending = request(url, { method: 'POST', headers: { 'Content-Length': 1 << 30 } });
  sending.on('error', () => {}).write('{');
  return sending;
}

const dropped = (name) => globSync(`**/${name}`, { cwd: server.home });

test('an upload that is broken off leaves no file, and the next one opens', async () => {
  const [upload, halfCall] = [
    begin(addressOf('/drop', { name: 'broken-off' })),
    begin(addressOf('/api/status')),
  ];
  await until(() => dropped('broken-off').length === 1, 'the upload to start');
  upload.destroy();
  halfCall.destroy();
  await until(() => dropped('broken-off').length === 0, 'the part to be removed');
  expect((await post(addressOf('/drop', { name: 'whole' }), 'main;leaf 7\n')).ok).toBe(true);
  expect((await call('status')).value.capture).toMatchObject({ path: 'whole', samples: 1 });
});

test("an upload's name cannot lead out of the cache", async () => {
  const victim = scratchPath('not-to-be-replaced');
  writeFileSync(victim, 'precious');
  for (const name of [victim, `${'../'.repeat(20)}${victim}`, '..', 'a\0b']) {
    expect((await post(addressOf('/drop', { name }), 'main 1\n')).ok).toBe(true);
  }
  expect(readFileSync(victim, 'utf8')).toBe('precious');
  expect(dropped('not-to-be-replaced')).toHaveLength(2);
});

test('the work of a call goes on when its caller has gone, for a reloaded page to find or cancel', async () => {
  const slow = createServer();
  await using remote = await listen(slow);
  const abandon = async (path) => {
    const leaving = new AbortController();
    const calling = call('openFile', { path: `http://${remote.address}${path}` }, leaving.signal);
    const [, response] = await once(slow, 'request');
    leaving.abort();
    await expect(calling).rejects.toThrow();
    return response;
  };

  (await abandon('/late')).end('main 1\nother 2\n');
  await until(async () => (await call('status')).value.capture?.samples === 2, 'the profile');

  const closed = once(await abandon('/never'), 'close');
  const [task] = (await call('status')).value.tasks;
  await call('cancelTask', { id: task.id });
  await closed;
  expect((await call('status')).value).toMatchObject({ tasks: [], capture: { samples: 2 } });
});

test.for([
  ['truncated', (path) => truncateSync(path, 4096), 'shrank while it was open. Open it again.'],
  [
    'overwritten by a larger one',
    (path) => copyFileSync(systemLibrary('libc.so.6'), path),
    'changed while it was open. Open it again.',
  ],
])('a binary that is %s while open gives no rows, and says why', async ([, change, message]) => {
  const path = scratchPath('library.so');
  copyFileSync(systemLibrary('libm.so.6'), path);
  const list = ({ id }) => call('listDeltas', { binary: id, raw: true, offset: 0, limit: 5 });
  const { value: handle } = await call('openFile', { path });
  change(path);
  expect((await list(handle)).error).toBe(`${path} ${message}`);

  copyFileSync(systemLibrary('libm.so.6'), path);
  expect((await list((await call('openFile', { path })).value)).value.rows).toHaveLength(5);
});
