import { expect } from 'vitest';
import { startUnspool, succeed } from '../support/cli.ts';
import { scratchFolder, scratchPath } from '../support/machine.ts';
import { compile, extentOf, start } from '../support/subjects.ts';

/** Uses each native file, library and page that a copy of the command must have brought along. */
export async function expectToWork(script, how = {}) {
  const options = { script, ...how, cwd: scratchFolder() };
  const run = async (...args) => (await succeed(args, options)).stdout;
  const capture = scratchPath('copy.unspool');
  await using subject = await start(compile('spin.c'));
  await run('record', '--pid', subject.pid, '-d', 0.3, '-o', capture);
  expect(await run('report', capture, '--format', 'folded')).toMatch(
    /^_start;.*;main;outer;spin \d+$/m,
  );
  await run('record', '-o', scratchPath('launched.unspool'), '--', 'true');

  const empty = compile('call-once.c');
  const verified = JSON.parse(await run('verify', '--json', '--function', 'main', '--', empty));
  expect(verified.instructions).toBeGreaterThan(0);
  expect(await run('deltas', empty, '--source', 'inferred', '--function', 'main')).toContain(
    'rsp+8',
  );

  const packed = compile('spin.c', '-g -Wl,--compress-debug-sections=zstd');
  const address = extentOf(packed, 'main').start.toString(16);
  expect(await run('symbolize', packed, address)).toMatch(/main .*spin\.c:\d+/);

  const server = startUnspool(['serve', capture], options);
  try {
    const [url] = await server.waitFor('stdout', /http:\S+(?=\n)/);
    const [, entry] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text());
    const response = await fetch(new URL(entry, url));
    expect(response.headers.get('content-type')).toContain('javascript');
    const demo = await fetch(url.replace('/?', '/api/startDemo?'), { method: 'POST', body: '{}' });
    expect(await demo.json()).toEqual({ ok: true, value: null });
  } finally {
    server.child.kill('SIGINT');
    await server.done;
  }
}
