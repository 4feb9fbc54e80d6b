import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { scratchFolder, tool } from './machine.ts';

/** Starts a server of the test's own on a free port of loopback. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    port,
    address: `127.0.0.1:${port}`,
    async [Symbol.asyncDispose]() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Its own authority, for loopback and for a name that only `startProxy` knows. */
export function makeCertificate() {
  const cwd = scratchFolder();
  const names = `subjectAltName=IP:127.0.0.1,DNS:${BEHIND_PROXY}`;
  const flags = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert';
  tool('openssl', `req -x509 ${flags} -subj /CN=test -addext ${names}`.split(' '), { cwd });
  const [keyFile, certFile] = [join(cwd, 'key'), join(cwd, 'cert')];
  return { keyFile, certFile, key: readFileSync(keyFile), cert: readFileSync(certFile) };
}

export const BEHIND_PROXY = 'behind-proxy.invalid';

/** It takes every host for loopback, and lists in `asked` the method and port of each request. */
export async function startProxy(password) {
  const asked = [];
  const admits = ({ headers }) =>
    !password || headers['proxy-authorization'] === `Basic ${btoa(`user:${password}`)}`;
  const server = createServer((incoming, response) => {
    if (!admits(incoming)) return response.writeHead(407).end();
    const { port, pathname, search } = new URL(incoming.url);
    const { method, headers } = incoming;
    asked.push(`${method} ${port}`);
    const options = { host: '127.0.0.1', port, path: pathname + search, method, headers };
    const onward = request(options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward).on('error', () => response.writeHead(502).end());
  });
  server.on('connect', (incoming, socket) => {
    if (!admits(incoming)) return socket.end('HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n');
    const port = incoming.url.split(':').at(-1);
    asked.push(`CONNECT ${port}`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => undefined);
  });
  return { ...(await listen(server)), asked };
}
