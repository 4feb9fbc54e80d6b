/** Go and binutils releases: the system's, and those that build/setup.sh installs. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { buildOnce } from './built-once.ts';
import { cpython, findTool, scratchPath, tool } from './machine.ts';
import { subjectPath } from './subjects.ts';

export const TOOLCHAINS = join(homedir(), '.cache/unspool-dev');
export const ARM64_GCC = 'aarch64-linux-gnu-gcc';

function installed(name, path) {
  return existsSync(join(TOOLCHAINS, name, 'installed')) ? join(TOOLCHAINS, name, path) : undefined;
}

/** `system`, `oldest`, `current`, or the path of a go command. */
export function findGo(release) {
  if (release.startsWith('/')) return release;
  return release === 'system' ? findTool('go') : installed(`go-${release}`, 'bin/go');
}

/** `system`, or a release such as `3.13`, with a `t` if it is free-threaded. */
export function findPython(release) {
  return release === 'system' ? cpython() : installed(`python-${release}`, 'bin/python');
}

export function needPython(context, release) {
  return findPython(release) ?? context.skip(`needs CPython ${release}`);
}

export function needCurrentPerf(context) {
  const perf = process.env.UNSPOOL_TEST_PERF ?? findTool('perf');
  return perf ?? context.skip('needs perf');
}

export function goEnvironment(extra = {}) {
  const fixed = { GOTOOLCHAIN: 'local', GOFLAGS: '', GOPROXY: 'off', CGO_ENABLED: '0', CC: 'gcc' };
  return { ...process.env, ...fixed, GOCACHE: join(TOOLCHAINS, 'go-cache'), ...extra };
}

export function buildGo(
  context,
  release,
  { flags = [], link = '', env = {}, subject = 'go' } = {},
) {
  const go = findGo(release);
  if (!go) context.skip(`needs the ${release} Go`);
  const output = scratchPath('gosubject');
  const options = {
    cwd: subjectPath(subject),
    env: goEnvironment({ GOFLAGS: '-mod=mod', ...env }),
  };
  buildOnce(output, [go, subject, flags, link, env], () => {
    const hasStamping = !/go1\.1[67]\b/.test(tool(go, ['version']));
    const args = [
      'build',
      ...(hasStamping ? ['-buildvcs=false'] : []),
      ...flags,
      `-ldflags=${link}`,
    ];
    tool(go, [...args, '-o', output, '.'], options);
  });
  return output;
}

/** The folder of an assembler and linker that write this version of SFrame. */
export function sframeBinutils(context, version) {
  if (version > 1) {
    const folder = installed(`binutils-sframe${version}`, 'x86_64-conda-linux-gnu/bin');
    return folder ?? context.skip(`needs binutils for SFrame version ${version}`);
  }
  const isVersion1 = / 2\.40\b/.test(tool('as', ['--version']));
  return isVersion1 ? join(findTool('as'), '..') : context.skip('needs binutils 2.40');
}

/** Runs a current Go's pprof, which is left to its own names unless the flags say otherwise. */
export function goPprof(context, ...args) {
  const pprof = installed('go-current', 'bin/pprof');
  if (!pprof || !existsSync(pprof)) context.skip("needs the current Go's pprof");
  return tool(pprof, ['-symbolize=none', ...args], { env: goEnvironment() });
}
