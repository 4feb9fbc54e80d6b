/** A Go program with a 160 MB pclntab, beside `go tool addr2line`. */
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json, jsonLines } from '../support/cli.ts';
import { ROOT, tool } from '../support/machine.ts';
import { findGo, goEnvironment, TOOLCHAINS } from '../support/toolchains.ts';
import { measure, target, UNSPOOL_COMMAND } from './measure.ts';

const GENERATOR = process.env.UNSPOOL_BIG_GO ?? join(ROOT, '../shared/tools/big-go-program.py');
const FOLDER = join(TOOLCHAINS, 'big-go');
/** The generator's last function. Its step k lowers sp by 16 * (1 + digit k of this, in base 4). */
const LAST = 499_999;

/** The generator's own main exits at once. This one calls all 500,000 functions until it is ended. */
function writeBusyMain() {
  const packages = readdirSync(FOLDER).filter((name) => /^p\d+$/.test(name));
  const source = `package main
import ("unsafe"; ${packages.map((name) => `"biggo/${name}"`).join('; ')})
func main() {
  for {
    for _, table := range [][]uintptr{${packages.map((name) => `${name}.Table[:]`).join(', ')}} {
      for index := range table {
        // A func value is a pointer to the code's address.
        entry := &table[index]
        (*(*func())(unsafe.Pointer(&entry)))()
      }
    }
  }
}
`;
  mkdirSync(join(FOLDER, 'busy'), { recursive: true });
  writeFileSync(join(FOLDER, 'busy/main.go'), source);
}

/** Undefined, having said so, if it cannot be built here. */
export function buildBigGo(GOARCH) {
  const go = findGo('current');
  if (!go || !existsSync(GENERATOR)) {
    return console.log(
      '  skipped: needs a current Go, and the generator that UNSPOOL_BIG_GO names',
    );
  }
  const binary = join(FOLDER, `busy-${GOARCH}`);
  if (existsSync(binary)) return binary;
  console.log(`  building ${binary}`);
  tool('python3', [GENERATOR, FOLDER]);
  writeBusyMain();
  const args = ['build', '-buildvcs=false', '-trimpath', '-ldflags=-s -w', '-o', binary, './busy'];
  tool(go, args, { cwd: FOLDER, env: goEnvironment({ GOARCH }) });
  return binary;
}

/** Returns an address in the last function, once its rows have proved right. */
async function checkLastFunction(binary) {
  const rows = await jsonLines('deltas', binary, '--raw', '--function', `F0${LAST}`);
  const depths = rows.map(({ cfa }) => Number(cfa.split('+')[1]));
  const steps = depths.slice(1, 11).map((depth, index) => depth - depths[index]);
  const expected = Array.from({ length: 10 }, (_, k) => 16 * (1 + ((LAST >> (2 * k)) & 3)));
  if (String(steps) !== String(expected))
    throw new Error(`The steps are ${steps}, not ${expected}`);
  return rows[5].start;
}

export default async function bigGo() {
  if (!buildBigGo('amd64')) return;
  const go = findGo('current');
  const addr2line = tool(go, ['tool', '-n', 'addr2line'], { env: goEnvironment() }).trim();
  for (const arch of ['amd64', 'arm64']) {
    const binary = buildBigGo(arch);
    const address = await checkLastFunction(binary);
    const [peer, ...lookups] = measure(
      [
        [addr2line, binary],
        [...UNSPOOL_COMMAND, 'symbolize', binary],
        [...UNSPOOL_COMMAND, 'deltas', binary, '--at', address],
      ],
      { input: `${address}\n`, runs: 5 },
    );
    console.log(
      `  ${arch}: addr2line ${peer.text}; symbolize ${lookups[0].text}; deltas --at ${lookups[1].text}`,
    );
    const worst = (key) => Math.max(...lookups.map((each) => each[key]));
    target("one lookup, share of addr2line's CPU time", worst('seconds') / peer.seconds, {
      atMost: 0.25,
    });
    target('one lookup, peak memory', worst('megabytes'), { atMost: 150, unit: ' MB' });

    const [stats] = measure([[...UNSPOOL_COMMAND, 'deltas', binary, '--stats']], { runs: 1 });
    const { rawRows, bytesPerRow } = await json('deltas', binary, '--stats');
    console.log(
      `  ${arch}: --stats ${stats.text}; ${rawRows} raw rows, ${bytesPerRow.toFixed(2)} bytes a merged row`,
    );
    target('--stats, peak memory', stats.megabytes, { atMost: 250, unit: ' MB' });
  }
}
