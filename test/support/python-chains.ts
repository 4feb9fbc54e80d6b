/** Holds the stacks of subjects/swapping.py to what its source says must be so. */
import { readFileSync } from 'node:fs';
import { Capture } from '../../electron/engine/process/capture.ts';
import { Replay } from '../../electron/engine/replay/replay.ts';
import { SampleWalk } from '../../electron/engine/replay/sample-walk.ts';
import { FileSearch } from '../../electron/engine/symbols/search/file-search.ts';
import { subjectPath } from './subjects.ts';

export const PYTHONS = ['3.10', 'system', '3.12', '3.13', '3.13t', '3.14', '3.14t', '3.15'];
export const SWAPPING = subjectPath('swapping.py');
const CHAINS = [
  'a_outer a_middle a_leaf',
  'b_outer BShelf.__init__ BShelf.b_key',
  'c_outer c_relay c_inner',
  'd_大小 d_größe',
  'e_outer e_inner',
].map((chain) => chain.split(' '));
/** C calls these, and so each is the first frame of a call of the interpreter. */
const CALLED_FROM_C = ['BShelf.b_key', 'd_größe', 'e_outer'];
const LINES = readFileSync(SWAPPING, 'utf8').split('\n');

function functionAround(line) {
  const head = LINES.slice(0, line).findLast((text) => /^\s*(async )?def /.test(text));
  const name = /def ([^(]+)/.exec(head)[1];
  return head.startsWith(' ') ? `BShelf.${name}` : name;
}

/** `frames` are root first. Returns what is wrong with them, if anything. */
function faultOf(frames, isQualified) {
  const own = frames.filter(({ file }) => file?.endsWith('swapping.py'));
  const start = own.findIndex(({ name }) => name === 'swap');
  const first = frames.find(({ file }) => file)?.name;
  if (start < 0 || !/^(<module>|(Thread\.)?_bootstrap)$/.test(first)) return 'it lacks its root';
  const inner = own.slice(start + 1);
  const called = (name) => (isQualified ? name : name.replace(/.*\./, ''));
  const chain = CHAINS.find(([outer]) => outer === inner.at(0)?.name) ?? [];
  for (const [depth, frame] of inner.entries()) {
    const name = chain[depth];
    if (name === undefined || frame.name !== called(name)) return 'no such chain';
    if (frame.line !== null && functionAround(frame.line) !== name) return 'a line is elsewhere';
    const isCaller = depth < inner.length - 1;
    if (isCaller && !LINES[frame.line - 1]?.endsWith(`# ${name}`))
      return 'a call is at the wrong line';
    // A coroutine's frame also runs once in its maker, at its first line.
    const isFromC = CALLED_FROM_C.includes(name) && !LINES[frame.line - 1]?.startsWith('async def');
    if (isFromC && frames[frames.indexOf(frame) - 1].file) return 'a C caller is missing';
  }
  const runs = frames.filter(({ file }, at) => !file && frames[at + 1]?.file);
  return runs.every(
    ({ name }) => !/^[A-Za-z_]\w*$/.test(name) || name === '_PyEval_EvalFrameDefault',
  )
    ? undefined
    : 'it is inside the wrong C frame';
}

/** A stack that says that it lacks frames is neither right nor wrong. */
export function judgeSwapping(path, sysroot) {
  const replay = new Replay(new Capture(path, new FileSearch({ sysroot })));
  const [walk, stream] = [new SampleWalk(replay, 'auto'), replay.capture.samples()];
  const tally = {
    samples: replay.sampleCount,
    right: 0,
    wrong: [],
    gaps: [],
    leaves: new Set(),
    threads: new Set(),
  };
  for (let index = 0; index < replay.sampleCount; index++) {
    const sample = stream.at(index);
    walk.runOn(sample);
    const frames = walk.woven.frames.toReversed().map(({ site, runtime }) => {
      const [place] = runtime ? site.module.framesAt(site.address) : [];
      return place ? { ...place, name: place.function } : { name: site.name };
    });
    const isQualified = replay.gaps.health.at(0)?.version !== '3.10';
    const fault = walk.woven.gap ? undefined : faultOf(frames, isQualified);
    if (walk.woven.gap) tally.gaps.push(`${index}: ${walk.woven.gap.message}`);
    else if (fault)
      tally.wrong.push(
        `${index}: ${fault}: ${frames.map(({ name, line }) => (line ? `${name}:${line}` : name)).join(';')}`,
      );
    else tally.right++;
    tally.leaves.add(frames.findLast(({ file }) => file)?.name);
    tally.threads.add(sample.tid);
  }
  replay.close();
  return tally;
}
