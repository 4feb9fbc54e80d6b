/** Wall-clock profiles, snapshots, and what the ptrace sampler costs its target. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { json } from '../support/cli.ts';
import { findTool, isRoot, scratchPath, tool } from '../support/machine.ts';
import { obstacleTo, startRecording, withoutCapabilities } from '../support/recording.ts';
import { start } from '../support/subjects.ts';
import { areAllBlocked, errorsOfWall, recordPrinting, threaded } from '../support/waits.ts';
import { installed } from './installed.ts';
import { measure, target, UNSPOOL_COMMAND } from './measure.ts';
import { meanAndError, slowdowns } from './slowdown.ts';

const EXACTLY_NONE = { atMost: 0, atLeast: 0 };

async function shares() {
  const ways = [
    ['perf', withoutCapabilities()],
    ['ptrace', withoutCapabilities()],
  ];
  if (isRoot) ways.push(['perf'], ['ptrace']);
  if (!(await obstacleTo('ebpf'))) ways.push(['ebpf']);
  for (const [backend, options] of ways) {
    for (const scale of [100, 3000]) {
      const { worst, accounted } = await errorsOfWall(backend, 4, scale, options);
      const label = `${backend}, ${options ? 'ordinary user' : 'root'}, waits of ${scale} to ${3 * scale} µs, ${(100 * accounted).toFixed(1)}% of its life`;
      target(`${label}; worst share`, worst, { atMost: 3, unit: ' points' });
    }
  }
}

async function thousandThreads() {
  const subject = await start(threaded('deadlock.c'), ['plain', 995]);
  while (!areAllBlocked(subject.pid)) await sleep(20);
  return subject;
}

function wallSeconds([program, ...args]) {
  const times = Array.from({ length: 3 }, () => {
    const began = performance.now();
    spawnSync(program, args, {
      stdio: 'ignore',
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
    });
    return (performance.now() - began) / 1000;
  });
  return times.sort((a, b) => a - b)[1];
}

/** By thread, the source line of each frame. */
function byGdb(text) {
  return new Map(
    text
      .split(/^Thread \d+ /m)
      .slice(1)
      .map((part) => {
        const frames = part.split('\n').filter((line) => line.startsWith('#'));
        return [
          Number(/LWP (\d+)/.exec(part)[1]),
          frames.map((line) => / at \S+:(\d+)$/.exec(line)?.[1] ?? '').join(),
        ];
      }),
  );
}

async function snapshot() {
  // A debugger's attaching ends the subject, whose threads must not be woken. So here they tolerate it.
  await using subject = await start(threaded('deadlock.c', '-DTOLERANT'), ['plain', 995]);
  while (!areAllBlocked(subject.pid)) await sleep(20);
  const pid = String(subject.pid);
  const ours = wallSeconds([...UNSPOOL_COMMAND, 'stacks', '--pid', pid]);
  const { threads } = await json('stacks', '--pid', pid);
  const gdb = [
    'gdb',
    '-nx',
    '-batch',
    '-p',
    pid,
    '-ex',
    'set backtrace past-main',
    '-ex',
    'thread apply all bt',
  ];
  for (const peer of [gdb, ['eu-stack', '-p', pid]]) {
    if (!findTool(peer[0])) console.log(`  ${peer[0]}: skipped: it is not installed`);
    else {
      const theirs = wallSeconds(peer);
      target(
        `1,000 threads in ${ours.toFixed(2)} s, against ${theirs.toFixed(2)} s for ${peer[0]}`,
        ours / theirs,
        { atMost: 1 },
      );
    }
  }
  if (!findTool('gdb')) return;
  const truths = byGdb(tool('gdb', gdb.slice(1)));
  // gdb adds the frames of tail calls, which are not on the stack.
  const isWithin = (lines, all) =>
    lines.every(
      (
        (at) => (line) =>
          (at = all.indexOf(line, at) + 1) > 0
      )(0),
    );
  const differing = threads.filter(({ tid, frames }) => {
    const [lines, all] = [frames.map(({ line }) => String(line ?? '')), truths.get(tid).split(',')];
    return !isWithin(lines, all) || all.length - lines.length > 2;
  });
  target("threads whose frames' lines are not gdb's", differing.length, EXACTLY_NONE);
}

async function idle() {
  await using subject = await thousandThreads();
  for (const backend of ['perf', 'ptrace']) {
    const command = (seconds) => [
      ...UNSPOOL_COMMAND,
      'record',
      '--wall',
      '--backend',
      backend,
      '--no-keep-binaries',
      '-d',
      String(seconds),
      '--pid',
      String(subject.pid),
      '-o',
      scratchPath('idle'),
    ];
    const [short, long] = measure([command(1), command(21)], { runs: 1 });
    target(
      `1,000 idle threads with ${backend}, after ${short.seconds.toFixed(2)} s for the first second`,
      (100 * (long.seconds - short.seconds)) / 20,
      { atMost: 5, unit: '% of a core' },
    );
  }
}

async function harm() {
  const { printed } = await recordPrinting(
    ['--backend', 'ptrace'],
    [threaded('easily-harmed.c'), 60],
  );
  const { waits, interrupted, stretched, sent, received } = printed;
  target(`of ${waits} waits, interrupted`, interrupted, EXACTLY_NONE);
  // A busy machine stretches some by itself, so this is only for an idle one.
  target('time-outs of 30 ms that took over 60', stretched, EXACTLY_NONE);
  target(`of ${sent} signals, lost`, sent - received, EXACTLY_NONE);
}

async function slowdown() {
  const spy = installed('py-spy', 'py-spy');
  if (!spy) return console.log('  skipped: py-spy is not installed');
  async function byUs(pid) {
    const { child, done } = await startRecording(pid, ['--backend', 'ptrace', '-F', '99']);
    return () => child.kill('SIGINT') && done;
  }
  async function bySpy(pid) {
    const child = spawn(spy, [
      'record',
      '--native',
      '-r',
      '99',
      '-p',
      pid,
      '-o',
      scratchPath('spy.svg'),
    ]);
    const done = once(child, 'exit');
    await once(child.stdout, 'data');
    return () => child.kill('SIGINT') && done;
  }
  // A paused thread uses no CPU time, so only the clock shows the cost.
  const sets = await slowdowns([byUs, bySpy], 6, 'wall');
  const [ours, theirs] = [0, 1].map((which) => meanAndError(sets.map((set) => set[which])));
  target(`ptrace at 99 Hz slows CPython, ± ${ours[1].toFixed(2)}`, ours[0], {
    atMost: 2,
    unit: '%',
  });
  target(
    `as a share of py-spy --native's ${theirs[0].toFixed(2)}% ± ${theirs[1].toFixed(2)}`,
    ours[0] / theirs[0],
    { atMost: 1 },
  );
}

const PARTS = { shares, snapshot, idle, slowdown, harm };

export default async function waiting(parts) {
  for (const part of parts.length > 0 ? parts : Object.keys(PARTS)) await PARTS[part]();
}
