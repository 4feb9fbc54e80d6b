import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { serve, unspool } from '../support/cli.ts';
import { scratchPath, until } from '../support/machine.ts';
import { folded, TO_MAIN } from '../support/stacks.ts';
import { compile, start } from '../support/subjects.ts';

let server, port, token;

beforeAll(async () => {
  server = await serve();
  ({ port } = new URL(server.url));
  token = new URL(server.url).searchParams.get('token');
});
afterAll(() => server[Symbol.asyncDispose]());

async function send(path, { body, ...headers } = {}) {
  const method = body === undefined ? 'GET' : 'POST';
  const [response] = await once(
    request({ host: '127.0.0.1', port, path, method, headers }).end(body),
    'response',
  );
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

async function call(method, parameters = {}) {
  const answer = await send(`/api/${method}`, {
    authorization: `Bearer ${token}`,
    body: JSON.stringify(parameters),
  });
  return JSON.parse(answer.body);
}

test('it listens on loopback only, with a token of its own', async () => {
  const listening = readFileSync('/proc/net/tcp', 'utf8').match(
    new RegExp(`\\w+(?=:${Number(port).toString(16)} 0+:0+ 0A)`, 'gi'),
  );
  expect(listening).toEqual(['0100007F']);
  await using another = await serve();
  expect(token).toMatch(/^[0-9a-f]{48}$/);
  expect(another.url).not.toContain(token);
});

test('the page comes with a strict policy', async () => {
  const { status, headers } = await send(`/?token=${token}`);
  expect(status).toBe(200);
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
});

test('a missing or wrong token is refused', async () => {
  expect((await send('/')).status).toBe(401);
  expect((await send(`/?token=${token.slice(1)}`)).status).toBe(401);
  expect((await send('/api/status', { body: '{}' })).status).toBe(401);
  expect((await send('/assets/../api/status', { body: '{}' })).status).toBe(401);
});

test('a foreign Host or Origin is refused, and a tunnel is not', async () => {
  const status = async (headers) =>
    (await send(`/api/status?token=${token}`, { body: '{}', ...headers })).status;
  expect(await status({ host: `rebound.example:${port}` })).toBe(403);
  expect(await status({ host: '127.0.0.1.example' })).toBe(403);
  expect(await status({ origin: 'http://other.example' })).toBe(403);
  expect(await status({ origin: 'http://127.0.0.1:1' })).toBe(403);
  expect(await status({ origin: 'null' })).toBe(403);
  expect(await status({ host: 'localhost:9000', origin: 'http://localhost:9000' })).toBe(200);
});

test.for([
  '/../node/unspool.cjs',
  '/assets/../../node/unspool.cjs',
  '/assets/..%2f..%2fnode%2funspool.cjs',
  '//index.html',
])('%s is not served', async (path) =>
  expect((await send(`${path}?token=${token}`)).status).toBe(404),
);

test('malformed calls get an answer that names the fault', async () => {
  expect((await send(`/api/status?token=${token}`, { body: '{' })).status).toBe(400);
  expect((await send(`/api/status?token=${token}`, { body: ' '.repeat(100_000) })).status).toBe(
    413,
  );
  expect((await call('constructor')).error).toContain('no call named');
  expect((await call('openFile', { path: 7 })).error).toContain('path is not valid');
  expect((await call('describeBinary', { binary: 'file:99' })).error).toContain('no longer open');
});

test('a live recording is saved whole and private, and replaces a file only when told to', async () => {
  await using subject = await start(compile('spin.c'));
  const settings = { frequency: 999, stackBytes: 32768, kernel: false };
  expect(
    (await call('startRecording', { ...settings, target: { pid: 2 ** 31 - 2 } })).error,
  ).toContain('No such process');
  expect((await call('startRecording', { ...settings, target: { pid: subject.pid } })).ok).toBe(
    true,
  );
  expect(
    (await call('startRecording', { ...settings, target: { pid: subject.pid } })).error,
  ).toContain('under way');
  await until(async () => (await call('status')).value.capture.samples > 100, 'samples');
  await call('stopRecording');
  await until(async () => !(await call('status')).value.capture.isRecording, 'the end');

  const path = scratchPath('saved.unspool');
  writeFileSync(path, 'precious');
  expect((await call('saveCapture', { path, replace: false })).value).toBe('exists');
  expect(readFileSync(path, 'utf8')).toBe('precious');
  await call('saveCapture', { path, replace: true });
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await folded(path)).count(`${TO_MAIN};outer;spin$`)).toBe(
    (await call('status')).value.capture.samples,
  );
});

test('stopping the server finishes a recording, and says where it is', async () => {
  await using subject = await start(compile('spin.c'));
  const live = await serve('--pid', subject.pid);
  await live[Symbol.asyncDispose]();
  const [, path] = /kept in (\S+)\./.exec(live.output.stderr);
  expect((await folded(path)).stderr).not.toContain('truncated');
});

test('a port in use and a bad file are refused by name', async () => {
  expect(await unspool(['serve', '--port', port])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('already in use'),
  });
  expect(await unspool(['serve', import.meta.filename])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('a text file'),
  });
});
