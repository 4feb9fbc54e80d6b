import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { succeed, unspool } from '../support/cli.ts';
import { needTools } from '../support/machine.ts';
import { MISBEHAVIOURS } from '../support/misbehaving.ts';
import { listen, makeCertificate } from '../support/servers.ts';
import { folded } from '../support/stacks.ts';
import { start } from '../support/subjects.ts';
import { buildGo } from '../support/toolchains.ts';

const HEAP = `heap profile: 3: 300 [3: 300] @ heap/2
1: 100 [1: 100] @ 0x401011 0x0 0x8000000000000002
2: 200 [2: 200] @ 0x401011 0x20000000000002
`;

/** A gperftools-like server, which calls each address that it knows `at ADDRESS`. */
function legacyServer(profile, batches = []) {
  return async (request, response) => {
    if (!request.url.startsWith('/pprof/symbol')) return response.end(profile);
    const addresses = (await text(request)).split('+');
    batches.push(addresses);
    const known = addresses.filter((address) => address !== '0xffffffffffffffff');
    response.end(known.map((address) => `${address}\tat ${address}`).join('\r\n'));
  };
}

test("Go's own server gives profiles, labels, and names for bare addresses", async (context) => {
  await using server = await start(buildGo(context, 'system', { subject: 'go-server' }));
  const base = `http://${server.greeting}/debug/pprof`;
  const cpu = await folded(
    `${base}/profile?seconds=1`,
    '--sample-type=samples',
    '--label=job=burning',
  );
  expect(cpu.count('pprof.Do;main.burn')).toBeGreaterThan(0);
  expect((await folded(`${base}/heap`)).count('main.main;main.hoard$')).toBeGreaterThanOrEqual(
    32 << 20,
  );

  const asText = await (await fetch(`${base}/heap?debug=1`)).text();
  expect(
    (await folded(`${base}/heap?debug=1`)).count('main.main;main.hoard'),
  ).toBeGreaterThanOrEqual(32 << 20);
  await using proxy = await listen(
    http.createServer((request, response) => {
      if (request.method === 'GET') return response.end(asText.replace(/^#.*\n/gm, ''));
      const { headers } = request;
      request.pipe(
        http.request(`${base}/symbol`, { method: 'POST', headers }, (answer) =>
          answer.pipe(response),
        ),
      );
    }),
  );
  const bare = `http://${proxy.address}/debug/pprof/heap`;
  expect((await folded(bare)).count('main.main;main.hoard')).toBeGreaterThanOrEqual(32 << 20);
  expect((await folded(bare, '--symbolize', 'none')).count('main')).toBe(0);
  expect((await unspool(['report', `${base}/nonsense`])).stderr).toContain(
    'status 404: "Unknown profile"',
  );
});

test('addresses from 2^63 up go to the server exactly, and one without a name costs no other', async () => {
  await using server = await listen(http.createServer(legacyServer(HEAP)));
  expect(
    (await folded(`http://${server.address}/pprof/heap`, '--symbolize', 'remote')).stacks,
  ).toEqual([
    { line: 'at 0x20000000000001;at 0x401010', samples: 200 },
    { line: 'at 0x8000000000000001;[unknown]+0xffffffffffffffff;at 0x401010', samples: 100 },
  ]);
});

test('many addresses go in batches, each address once', async () => {
  const rows = Array.from(
    { length: 1200 },
    (_, row) => `1: 1 [1: 1] @ 0x${(0x1001 + row).toString(16)} 0x11\n`,
  );
  const batches = [];
  const profile = `heap profile: 1200: 1200 [0: 0] @ heap/2\n${rows.join('')}`;
  await using server = await listen(http.createServer(legacyServer(profile, batches)));
  expect((await folded(`http://${server.address}/pprof/heap`)).share('^at 0x10;at 0x\\w+$')).toBe(
    1,
  );
  expect(batches.map((batch) => batch.length)).toEqual([500, 500, 201]);
});

test('a certificate is checked unless the address says insecure', async (context) => {
  needTools(context, 'openssl');
  const { key, cert, certFile } = makeCertificate();
  await using server = await listen(https.createServer({ key, cert }, legacyServer(HEAP)));
  const rest = `://${server.address}/pprof/heap`;
  expect(await unspool(['report', `https${rest}`])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/certificate is not trusted.*https\+insecure/),
  });
  expect((await folded(`https+insecure${rest}`)).count('at 0x401010$')).toBe(300);
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: certFile };
  expect((await succeed(['report', `https${rest}`], { env })).stdout).toContain('at 0x401010');
});

describe('a server that misbehaves', () => {
  test.concurrent.for([
    ['says nothing', 'timed out after 0.5 s. Raise --timeout'],
    ['stalls half-way', 'timed out after 0.5 s'],
    ['drips', 'timed out after 0.5 s'],
    ['never ends', 'more than the limit of 100,000 bytes. Raise --max-size'],
    ['hangs up', 'truncated'],
    ['redirects for ever', 'status 302'],
    ['redirects to no address', 'Invalid URL'],
    ['speaks no HTTP', 'Parse Error'],
    ['switches protocols', 'status 101'],
    ['sends a web page', 'it is a web page'],
  ])('is given up on if it %s', async ([fault, message]) => {
    await using server = await listen(
      http.createServer((_, response) => MISBEHAVIOURS[fault](response)),
    );
    const url = `http://user:secret@${server.address}/pprof/heap`;
    const { status, stdout, stderr } = await unspool([
      'report',
      url,
      // Only what should time out may do so on a busy machine.
      `--timeout=${message.includes('timed out') ? 0.5 : 60}`,
      '--max-size=0.1',
    ]);
    expect([status, stdout]).toEqual([1, '']);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain('secret');
  });

  test.for([
    ['has no symbol page', (response) => response.writeHead(404).end(), 'answered with status 404'],
    ['names without end', MISBEHAVIOURS['never ends'], 'more than the limit of 16,777,216 bytes'],
    [
      'names other addresses',
      (response) => response.end('0x1 other\n\0\xff'),
      'has no name for any',
    ],
  ])('costs only the names if it %s', async ([, behave, message]) => {
    await using server = await listen(
      http.createServer(({ method }, response) =>
        method === 'GET' ? response.end(HEAP) : behave(response),
      ),
    );
    const stacks = await folded(`http://${server.address}/pprof/heap`);
    expect(stacks.count()).toBe(300);
    expect(stacks.stderr).toMatch(new RegExp(`/pprof/symbol .*${message}`));
  });
});
