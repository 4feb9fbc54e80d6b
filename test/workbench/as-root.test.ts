import { chmodSync, chownSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { succeed } from '../support/cli.ts';
import { scratchFolder, scratchPath, until } from '../support/machine.ts';
import { needSampler } from '../support/recording.ts';
import { boxesByPath, WHOLE_GRAPH } from '../support/service.ts';
import { folded, TO_MAIN } from '../support/stacks.ts';
import { compile, start } from '../support/subjects.ts';
import { recordersOf, RULES, serveAsUser, sudoObstacle, USER } from '../support/sudo-user.ts';

const SAMPLING = { frequency: 499, kernel: false, keepBinaries: false };
const obstacle = sudoObstacle();
let service;

beforeAll(async () => {
  if (obstacle) return;
  const program = compile('spin.c');
  chmodSync(dirname(program), 0o700);
  service = await start(program);
});
afterAll(() => service?.[Symbol.asyncDispose]());
beforeEach((context) => context.skip(obstacle !== undefined, obstacle));

const ended = () => until(() => recordersOf(service.pid).length === 0, "the recorder's end");

/** Attaches, and accepts the offer. `outcome` gives the error, if there is one. */
async function attach({ call }, sampling = {}) {
  await expect(
    call('startRecording', { ...SAMPLING, ...sampling, target: { pid: service.pid } }),
  ).rejects.toThrow(/\(spin\) belongs to root/);
  expect(recordersOf(service.pid)).toEqual([]);
  return { outcome: call('answerOffer', { isAccepted: true }).catch(({ message }) => message) };
}

function passwordPrompt({ call }) {
  return until(async () => {
    const { prompt } = (await call('status')).rights;
    return prompt?.passwordOf && prompt;
  }, 'the prompt');
}

async function type(server, password) {
  const prompt = await passwordPrompt(server);
  await server.call('answerPrompt', { password });
  return prompt;
}

function graphedSpin({ call }) {
  return until(async () => {
    const paths = Object.keys(boxesByPath(await call('flameGraph', WHOLE_GRAPH)));
    return paths.some((path) => path.endsWith(';main;outer;spin'));
  }, 'the live stacks');
}

test("root's process is recorded after a password, into a capture that is the user's and needs no file of root's", async () => {
  await using server = await serveAsUser(RULES.password);
  const { call } = server;
  const { outcome } = await attach(server);
  expect(await type(server, 'wrong')).toMatchObject({ passwordOf: USER.name, wasWrong: false });
  expect(await type(server, USER.password)).toMatchObject({ wasWrong: true });
  expect(await outcome).toBe(null);
  await graphedSpin(server);
  await call('stopRecording');
  await ended();
  const { path } = (await call('status')).capture;
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await folded(path)).share(`${TO_MAIN};outer;spin$`)).toBe(1);

  // sudo remembers the password, and the workbench the consent.
  await call('recordAgain');
  expect(await call('status')).toMatchObject({
    baseline: { path },
    capture: { isRecording: true },
  });
  await call('takeSnapshot', { pid: service.pid, keepBinaries: false });
  expect(JSON.stringify(await call('listThreads'))).toContain('"outer"');
  await ended();
  const owners = server
    .files()
    .flatMap((file) => statSync(file, { throwIfNoEntry: false })?.uid ?? []);
  expect(new Set(owners)).toEqual(new Set([USER.uid]));
});

test("sudo takes over from a pkexec that cannot ask, and root's recorder ends when the workbench is killed", async () => {
  const pkexec = scratchPath('pkexec');
  const complaint = 'Error executing command as another user: No authentication agent found.';
  const script = `#!/bin/sh\necho "$1" >"$HOME/asked"\necho ${complaint} >&2\nexit 127\n`;
  writeFileSync(pkexec, script, { mode: 0o755 });
  const env = { PATH: `${dirname(pkexec)}:${process.env.PATH}`, DISPLAY: ':99' };
  await using server = await serveAsUser(RULES.free, { env });
  expect(await (await attach(server)).outcome).toBe(null);
  expect(readFileSync(join(server.home, 'asked'), 'utf8')).toBe('--disable-internal-agent\n');
  expect(recordersOf(service.pid)).not.toEqual([]);
  server.child.kill('SIGKILL');
  await ended();
});

test('a prompt that is cancelled or refused ends with its cause, and leaves nothing', async () => {
  await using server = await serveAsUser(RULES.none);
  for (const [answers, cause] of [
    [[null], /was cancelled, so nothing was recorded/],
    [['a', 'b', 'c'], /sudo did not start the recorder.*3 incorrect password attempts/],
    [[USER.password], /not in the sudoers file.*Someone who has them can run/],
  ]) {
    const { outcome } = await attach(server);
    for (const answer of answers) await type(server, answer);
    expect(await outcome).toMatch(cause);
    await ended();
  }
  expect(await server.call('status')).toMatchObject({ capture: null, rights: { prompt: null } });
  expect((await server.call('listFiles')).unsaved).toEqual([]);
});

test('a prompt that is never answered ends', async () => {
  const env = { UNSPOOL_PROMPT_SECONDS: '0.3' };
  await using server = await serveAsUser(RULES.password, { env });
  expect(await (await attach(server)).outcome).toMatch(/sudo got no answer in 0.3 seconds/);
  await ended();
  expect((await server.call('status')).rights).toEqual({ offer: null, prompt: null });
});

test("the eBPF sampler's loader asks in the page too", async (context) => {
  await needSampler(context, 'ebpf');
  await using server = await serveAsUser(RULES.password);
  await using own = await start(compile('spin.c'), [], { uid: USER.uid, gid: USER.uid });
  const target = { pid: own.pid };
  const starting = server.call('startRecording', { ...SAMPLING, backend: 'ebpf', target });
  expect((await type(server, USER.password)).program).toMatch(/eBPF/);
  await starting;
  await graphedSpin(server);
});

test("under sudo, the command gives a capture to the user, in a folder that is the user's", async () => {
  const [theirs, roots] = [scratchFolder(), scratchFolder()];
  chownSync(theirs, USER.uid, USER.uid);
  const env = { ...process.env, SUDO_UID: String(USER.uid) };
  const owners = [theirs, roots].map(async (folder) => {
    const path = join(folder, 'app.unspool');
    await succeed(['record', '--pid', service.pid, '-d', 0.05, '--no-keep-binaries', '-o', path], {
      env,
    });
    return statSync(path).uid;
  });
  expect(await Promise.all(owners)).toEqual([USER.uid, 0]);
});
