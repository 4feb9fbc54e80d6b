/** What elfutils and pprof accept must work here too, so each case runs with both clients. All is on loopback. */
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { once } from 'node:events';
import { pipeline } from 'node:stream';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { proxyFor } from '../../electron/library/remote/proxy.ts';
import { recordRunning, unspool } from '../support/cli.ts';
import { needTools, scratchFolder, scratchPath, tool } from '../support/machine.ts';
import { BEHIND_PROXY, listen, makeCertificate, startProxy } from '../support/servers.ts';
import { compile, extentOf, NO_FP } from '../support/subjects.ts';
import { TOOLCHAINS } from '../support/toolchains.ts';

const PPROF = join(TOOLCHAINS, 'go-current/bin/pprof');

function environment(settings) {
  const home = scratchFolder();
  return { PATH: process.env.PATH, HOME: home, XDG_CACHE_HOME: home, ...settings };
}

const succeeds = (command, args, env) =>
  new Promise((resolve) => execFile(command, args, { env }, (error) => resolve(error === null)));

function strippedProgram() {
  const whole = compile('inlined.c', `${NO_FP} -g -Wl,--build-id`);
  const [, id] = /Build ID: (\w+)/.exec(tool('readelf', ['-n', whole]));
  const [path, folder] = [scratchPath('stripped'), scratchFolder()];
  const route = `/buildid/${id}/debuginfo`;
  mkdirSync(join(folder, 'buildid', id), { recursive: true });
  tool('objcopy', ['--only-keep-debug', whole, join(folder, route)]);
  tool('strip', ['-o', path, whole]);
  const debug = readFileSync(join(folder, route));
  const serve = ({ url }, response) =>
    url === route ? response.end(debug) : response.writeHead(404).end();
  return { id, path, folder, serve, leaf: extentOf(whole, 'leaf').start.toString(16) };
}

describe('beside debuginfod-find', () => {
  async function ours(program, env) {
    const { stdout, stderr } = await unspool(['symbolize', program.path, program.leaf], { env });
    return { isNamed: stdout.includes('leaf'), stderr };
  }

  /** Both must get the file, or both fail. Returns our warnings. */
  async function expectBoth(program, settings, works) {
    const [theirs, { isNamed, stderr }] = await Promise.all([
      succeeds('debuginfod-find', ['debuginfo', program.id], environment(settings)),
      ours(program, environment(settings)),
    ]);
    expect({ theirs, isNamed }, stderr).toEqual({ theirs: works, isNamed: works });
    return stderr;
  }

  test('an address may lack its scheme, or name a folder', async (context) => {
    needTools(context, 'debuginfod-find');
    const program = strippedProgram();
    await using server = await listen(http.createServer(program.serve));
    await expectBoth(program, { DEBUGINFOD_URLS: server.address }, true);
    const empty = scratchFolder();
    mkdirSync(join(empty, 'buildid'));
    const folders = `file://${empty} file://${program.folder}/`;
    expect(await expectBoth(program, { DEBUGINFOD_URLS: folders }, true)).toBe('');
  });

  test('headers are sent, and a secret stays with its server', async (context) => {
    needTools(context, 'debuginfod-find');
    const program = strippedProgram();
    const seen = [];
    await using other = await listen(
      http.createServer((request, response) => {
        seen.push([request.headers.authorization, request.headers['x-team']]);
        program.serve(request, response);
      }),
    );
    await using server = await listen(
      http.createServer(({ url, headers }, response) => {
        const location = `http://${other.address}${url}`;
        response.writeHead(headers.authorization === 'Bearer a:b' ? 302 : 401, { location }).end();
      }),
    );
    const file = scratchPath('headers');
    writeFileSync(file, 'Authorization: Bearer a:b\n\nX-Team: speed\n');
    const settings = { DEBUGINFOD_URLS: `http://${server.address}` };
    expect(await expectBoth(program, settings, false)).toContain('status 401');
    await expectBoth(program, { ...settings, DEBUGINFOD_HEADERS_FILE: file }, true);
    expect(seen).toEqual(Array(2).fill([undefined, 'speed']));

    writeFileSync(file, '\ufeffAuthorization: Bearer a:b\r\nsecret\r\n');
    expect(
      await ours(program, environment({ ...settings, DEBUGINFOD_HEADERS_FILE: file })),
    ).toEqual({
      isNamed: true,
      stderr: `warning: Line 2 of ${file} is not sent. Write it as NAME: VALUE, in ASCII.\n`,
    });
  });

  test('a proxy is used, unless no_proxy spares the server', async (context) => {
    needTools(context, 'debuginfod-find');
    const program = strippedProgram();
    await using server = await listen(http.createServer(program.serve));
    await using proxy = await startProxy('p@ss');
    const settings = { DEBUGINFOD_URLS: `http://${server.address}`, http_proxy: proxy.address };
    expect(await expectBoth(program, settings, false)).toMatch(/through the proxy.*407.*USER:/);
    await expectBoth(program, { ...settings, no_proxy: 'a.invalid, 127.0.0.0/8' }, true);
    expect(proxy.asked).toEqual([]);
    await expectBoth(program, { ...settings, http_proxy: `user:p%40ss@${proxy.address}` }, true);
    expect(proxy.asked).toEqual(Array(2).fill(`GET ${server.port}`));
  });

  test('so is a SOCKS proxy', async (context) => {
    needTools(context, 'debuginfod-find');
    const program = strippedProgram();
    await using server = await listen(http.createServer(program.serve));
    const socks = createServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Buffer.of(5, 0));
      await once(socket, 'data');
      socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      pipeline(socket, connect(server.port, '127.0.0.1'), socket, () => undefined);
    });
    await using proxy = await listen(Object.assign(socks, { closeAllConnections() {} }));
    const settings = {
      DEBUGINFOD_URLS: `http://${BEHIND_PROXY}`,
      all_proxy: `socks5h://${proxy.address}`,
    };
    await expectBoth(program, settings, true);
  });

  test('https goes through a tunnel, and its certificate is still checked', async (context) => {
    needTools(context, 'debuginfod-find', 'openssl');
    const [program, { key, cert, certFile }] = [strippedProgram(), makeCertificate()];
    await using server = await listen(https.createServer({ key, cert }, program.serve));
    await using proxy = await startProxy();
    const settings = {
      DEBUGINFOD_URLS: `https://${BEHIND_PROXY}:${server.port}`,
      DEBUGINFOD_RETRY_LIMIT: '0',
      HTTPS_PROXY: proxy.address,
    };
    expect(await expectBoth(program, settings, false)).toContain('not trusted');
    expect(proxy.asked).toEqual(Array(2).fill(`CONNECT ${server.port}`));
    // elfutils can be given no authority but the system's.
    const trusting = environment({ ...settings, SSL_CERT_FILE: certFile });
    expect(await ours(program, trusting)).toEqual({ isNamed: true, stderr: '' });
  });

  test('a server that fails once is asked again, and what elfutils has fetched is not', async (context) => {
    needTools(context, 'debuginfod-find');
    const program = strippedProgram();
    let requests = 0;
    await using server = await listen(
      http.createServer((request, response) =>
        requests++ > 0 ? program.serve(request, response) : response.writeHead(503).end(),
      ),
    );
    const settings = { DEBUGINFOD_URLS: server.address, DEBUGINFOD_CACHE_PATH: scratchFolder() };
    expect((await ours(program, environment(settings))).isNamed).toBe(true);
    expect(
      await succeeds('debuginfod-find', ['debuginfo', program.id], environment(settings)),
    ).toBe(true);
    expect((await ours(program, environment(settings))).isNamed).toBe(true);
    expect(requests).toBe(3);
  });
});

test.for([
  ['large', { DEBUGINFOD_MAXSIZE: '100000' }, 'Raise DEBUGINFOD_MAXSIZE'],
  ['slow', { DEBUGINFOD_MAXTIME: '1', DEBUGINFOD_TIMEOUT: '0' }, 'Raise DEBUGINFOD_MAXTIME'],
])(
  'a file that is too %s does not cost the others of its server',
  async ([fault, limits, remedy]) => {
    const program = strippedProgram();
    const otherId = 'ab'.repeat(20);
    const asked = [];
    await using server = await listen(
      http.createServer((request, response) => {
        asked.push(request.url.split('/')[2]);
        if (!request.url.includes(otherId)) program.serve(request, response);
        else response.write(Buffer.alloc(fault === 'large' ? 200_000 : 1));
      }),
    );
    for (const [name, value] of Object.entries(environment(limits))) vi.stubEnv(name, value);
    const { FileFinder } = await import('../../electron/library/opening/file-finder.ts');
    const finder = new FileFinder({ debugDirs: [], servers: [server.address] }, (_, job) =>
      job({}),
    );
    const wanted = [otherId, program.id].map((buildId) => ({
      buildId,
      kind: 'debuginfo',
      name: '',
    }));
    await finder.fetchFiles(() => wanted);
    expect(asked).toEqual([otherId, program.id]);
    expect(finder.warnings[0]).toContain(remedy);
  },
);

test('a mistaken setting is named, with what to write, and no password', async () => {
  const program = strippedProgram();
  await using server = await listen(http.createServer(program.serve));
  for (const [settings, words] of [
    [{ DEBUGINFOD_URLS: program.folder }, `Write it as file://${program.folder}.`],
    [{ DEBUGINFOD_URLS: `file://${program.folder}/lost` }, 'There is no folder'],
    [{ DEBUGINFOD_MAXSIZE: '10M' }, 'DEBUGINFOD_MAXSIZE is not used'],
    [{ DEBUGINFOD_URLS: `https://${server.address}` }, 'write http://'],
    [{ http_proxy: `http://me:s@127.0.0.1:${server.port}#ecret@${server.address}` }, '# as %23'],
  ]) {
    const env = environment({ DEBUGINFOD_URLS: server.address, ...settings });
    const { stderr } = await unspool(['symbolize', program.path, program.leaf], { env });
    expect(stderr).toContain(words);
    expect(stderr).not.toContain('ecret');
  }
});

test('`modules` says that a server lacks a file', async () => {
  const program = strippedProgram();
  await using server = await listen(
    http.createServer((_, response) => response.writeHead(404).end()),
  );
  const capture = await recordRunning(program.path);
  const env = environment({ DEBUGINFOD_URLS: server.address });
  const { stdout } = await unspool(['modules', capture], { env });
  const answer = `${server.address}/buildid/${program.id}/debuginfo: the server does not have it`;
  expect(stdout.split(answer)).toHaveLength(2);
});

afterEach(() => vi.unstubAllEnvs());

test.for([
  ['http://corp.invalid', undefined],
  ['https://deep.in.corp.invalid', undefined],
  ['http://10.1.2.3:8002', undefined],
  ['http://[fd00::7]', undefined],
  ['http://notcorp.invalid', 'http://proxy.invalid:3128/'],
  ['https://11.1.2.3', 'http://proxy.invalid:3128/'],
])('%s goes through %s', ([address, expected]) => {
  for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, 'proxy.invalid:3128');
  vi.stubEnv('no_proxy', 'corp.invalid,10.0.0.0/8 fd00::/8,1.2.3.4/99');
  expect(proxyFor(new URL(address), false)?.href).toBe(expected);
});

describe('beside pprof', () => {
  const HEAP = 'heap profile: 1: 100 [1: 100] @ heap/1\n1: 100 [1: 100] @ 0x401011\n';

  function profileServer(asked = []) {
    return ({ url }, response) => {
      asked.push(url);
      response.end(HEAP);
    };
  }

  /** `flags` are in pprof's spelling. Returns our errors. */
  async function expectBoth(context, address, flags, settings, works) {
    if (!existsSync(PPROF)) context.skip('needs the current Go');
    const ourFlags = flags.map((flag) =>
      flag.replace(/^-\w+/, (name) => `-${name.replace('_', '-')}`),
    );
    const [theirs, { status, stderr }] = await Promise.all([
      succeeds(PPROF, ['-raw', '-symbolize=none', ...flags, address], environment(settings)),
      unspool(['report', address, '--symbolize=none', ...ourFlags], { env: environment(settings) }),
    ]);
    expect({ theirs, ours: status === 0 }, stderr).toEqual({ theirs: works, ours: works });
    return stderr;
  }

  test('an address may lack its scheme, and its path', async (context) => {
    const asked = [];
    await using server = await listen(http.createServer(profileServer(asked)));
    await expectBoth(context, `localhost:${server.port}/debug/pprof/heap`, [], {}, true);
    await expectBoth(context, server.address, ['-seconds=1'], {}, true);
    const twice = (url) => [url, url];
    expect(asked).toEqual(['/debug/pprof/heap', '/debug/pprof/profile?seconds=1'].flatMap(twice));

    const cwd = scratchFolder();
    writeFileSync(join(cwd, server.address), 'main;from_the_file 1\n');
    expect((await unspool(['report', server.address], { cwd })).stdout).toContain('from_the_file');
  });

  test('a proxy is used, but not for loopback', async (context) => {
    await using server = await listen(http.createServer(profileServer()));
    await using proxy = await startProxy();
    const settings = { HTTP_PROXY: `http://${proxy.address}` };
    await expectBoth(context, `http://${server.address}/heap`, [], settings, true);
    expect(proxy.asked).toEqual([]);
    await expectBoth(context, `http://${BEHIND_PROXY}:${server.port}/heap`, [], settings, true);
    expect(proxy.asked).toEqual(Array(2).fill(`GET ${server.port}`));
  });

  test("https through a proxy needs the server's authority, or the word insecure", async (context) => {
    needTools(context, 'openssl');
    const { key, cert, certFile } = makeCertificate();
    await using server = await listen(https.createServer({ key, cert }, profileServer()));
    await using proxy = await startProxy();
    const [rest, settings] = [
      `://${BEHIND_PROXY}:${server.port}/heap`,
      { https_proxy: proxy.address },
    ];
    await expectBoth(context, `https${rest}`, [], settings, false);
    await expectBoth(context, `https+insecure${rest}`, [], settings, true);
    await expectBoth(context, `https${rest}`, [], { ...settings, SSL_CERT_FILE: certFile }, true);
  });

  test("a server that wants a client's certificate gets it", async (context) => {
    needTools(context, 'openssl');
    const [own, client] = [makeCertificate(), makeCertificate()];
    const options = { key: own.key, cert: own.cert, ca: client.cert, requestCert: true };
    await using server = await listen(https.createServer(options, profileServer()));
    const report = (...flags) =>
      unspool(['report', `https://${server.address}/heap`, `--tls-ca=${own.certFile}`, ...flags]);
    expect((await report()).stderr).toContain('--tls-cert and --tls-key');
    const shown = `--tls-cert=${client.certFile}`;
    expect((await report(shown, `--tls-key=${own.keyFile}`)).stderr).toContain('belongs together');
    expect((await report(shown, `--tls-key=${client.keyFile}`)).status).toBe(0);
  });
});
