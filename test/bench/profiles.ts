/** Profiles that are already unwound: beside pprof, at ten times the size, and under Ctrl-C. */
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { callGraphProgram } from '../subjects/call-graph.ts';
import { json, recordCommand, serve, startUnspool } from '../support/cli.ts';
import { scratchFolder, scratchPath, tool } from '../support/machine.ts';
import { exported } from '../support/profiles.ts';
import { TOOLCHAINS } from '../support/toolchains.ts';
import { DEPTH, distinctFrames } from './distinct-frames.ts';
import { measure, target, UNSPOOL_COMMAND } from './measure.ts';

const PPROF = join(TOOLCHAINS, 'go-current/bin/pprof');
const MILLION = 1_000_000;
const OUTPUTS = {
  top: [],
  'top --json': ['--json'],
  folded: ['--format', 'folded'],
  'folded --json': ['--format', 'folded', '--json'],
};

const described = ({ text, wall }) => `${text}, ${wall.toFixed(2)} s of wall time`;

async function besidePprof() {
  console.log(' 50,000 distinct stacks as pprof, to the table of functions');
  if (!existsSync(PPROF)) return console.log("  skipped: needs the current Go's pprof");
  const flags = ['--no-kernel', '-F', 4999, '--stack-size', 8192];
  const profile = await exported(await recordCommand([callGraphProgram(), 10], flags), 'pprof');
  const top = [PPROF, '-top', '-symbolize=none', '-sample_index=samples', profile];

  const { total, functions } = await json('report', profile);
  const listing = tool(PPROF, [...top.slice(1, -1), '-nodefraction=0', profile]);
  const theirs = new Map(
    Array.from(listing.matchAll(/^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(\w+)$/gm), (row) => [
      row[3],
      `${row[1]} ${row[2]}`,
    ]),
  );
  const own = functions.filter((each) => each.function.startsWith('function_number_'));
  const alike = own.filter((each) => theirs.get(each.function) === `${each.self} ${each.total}`);
  console.log(`  ${total} samples`);
  target("functions with pprof's own and total cost", alike.length, {
    atLeast: 2000,
    atMost: 2000,
  });

  const [floor, ours, pprof] = measure(
    [['gzip', '-dc', profile], [...UNSPOOL_COMMAND, 'report', profile], top],
    { runs: 3 },
  );
  console.log(`  ours: ${described(ours)}\n  pprof -top: ${described(pprof)}`);
  console.log(`  merely unpacking it: ${described(floor)}`);
  target("share of pprof's CPU time", ours.seconds / pprof.seconds, { atMost: 0.25 });
}

async function growth(sizes, inputs) {
  for (const [at, input] of inputs.entries()) {
    const stacks = sizes[at] / DEPTH;
    const { functions } = await json('report', input);
    const samples = functions.reduce((sum, each) => sum + each.self, 0);
    target('samples', samples, { atLeast: stacks, atMost: stacks });
  }
  for (const [name, flags] of Object.entries(OUTPUTS)) {
    const commands = inputs.map((input) => [...UNSPOOL_COMMAND, 'report', input, ...flags]);
    const [small, large] = measure(commands, { runs: 3 });
    console.log(`  ${name}: ${described(small)}; then ${described(large)}`);
    target('  times as long', large.seconds / small.seconds, { atMost: 11 });
  }
}

/** Seconds from Ctrl-C to the end of a command. */
async function interrupt({ child, done }) {
  const start = performance.now();
  child.kill('SIGINT');
  await done;
  return (performance.now() - start) / 1000;
}

/** The longest wait, with Ctrl-C at five moments of a job. `begin` starts it afresh. */
async function longestWait(begin) {
  const whole = await begin();
  const start = performance.now();
  await whole.finished;
  const length = performance.now() - start;
  await interrupt(whole.command);
  let longest = 0;
  for (const share of [0.1, 0.3, 0.5, 0.7, 0.9]) {
    const { command, finished } = await begin();
    finished.catch(() => {});
    await sleep(share * length);
    longest = Math.max(longest, await interrupt(command));
  }
  return longest;
}

async function underCtrlC(input) {
  const env = { ...process.env, XDG_CONFIG_HOME: scratchFolder() };
  const jobs = {
    report() {
      const command = startUnspool([
        'report',
        input,
        ...OUTPUTS['folded --json'],
        '-o',
        '/dev/null',
      ]);
      return { command, finished: command.done };
    },
    'serve, as it opens'() {
      const command = startUnspool(['serve', input], { env });
      return { command, finished: command.waitFor('stdout', /http/) };
    },
    async 'serve, as it exports'() {
      const command = await serve(input);
      const url = Object.assign(new URL(command.url), { pathname: '/api/exportProfile' });
      const request = {
        unwinder: 'auto',
        format: 'pprof',
        path: scratchPath('out'),
        replace: true,
      };
      const finished = fetch(url, { method: 'POST', body: JSON.stringify(request) })
        .then((answer) => answer.json())
        .then(({ ok, error }) => ok || Promise.reject(new Error(error)));
      return { command, finished };
    },
  };
  for (const [name, begin] of Object.entries(jobs))
    target(`longest wait after Ctrl-C, ${name}`, await longestWait(begin), {
      atMost: 1,
      unit: ' s',
    });
}

export default async function profiles(parts) {
  const wants = (part) => parts.length === 0 || parts.includes(part);
  if (wants('pprof')) await besidePprof();
  if (!wants('growth') && !wants('ctrl-c')) return;
  const sizes = [MILLION, 10 * MILLION];
  const folded = sizes.map(distinctFrames);
  const packed = [await exported(folded[0], 'pprof'), await exported(folded[1], 'pprof')];
  for (const [format, inputs] of Object.entries({ folded, pprof: packed })) {
    console.log(` a million and ten million distinct frames, from ${format}`);
    if (wants('growth')) await growth(sizes, inputs);
    if (wants('ctrl-c')) await underCtrlC(inputs[1]);
    for (const input of inputs) rmSync(input);
  }
}
