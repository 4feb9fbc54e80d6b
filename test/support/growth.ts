/** Builds test/subjects/growth.c and its libraries, and judges its stacks. */
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './machine.ts';
import { compile, NO_FP } from './subjects.ts';

const BUILD_ID = 'ab'.repeat(20);

export const RIGHT = '^_start;.*;main;.*(first(;run(;alpha)?)?|second(;run(;beta)?)?)$';
export const CROSSED = 'first;.*beta|second;.*alpha';

/** Returns a maker of commands. Each call into a library spins for `turns`. */
export function growthSubject(turns, libraries = 0) {
  const [program, folder] = [compile('growth.c'), scratchFolder()];
  const plugin = (name, id) =>
    compile(
      'plugin.c',
      `${NO_FP} -shared -fPIC -Wl,-Bsymbolic,-z,noseparate-code,-z,norelro,--build-id=${id} -DWORK=${name} -DTURNS=${turns}`,
    );
  for (const name of ['alpha', 'beta'])
    copyFileSync(plugin(name, 'sha1'), join(folder, `${name}.so`));
  const bytes = readFileSync(plugin('idle', `0x${BUILD_ID}`));
  const idAt = bytes.indexOf(BUILD_ID, 0, 'hex');
  for (let index = 0; index < libraries; index++) {
    bytes.writeUInt32LE(index, idAt);
    writeFileSync(join(folder, `${index}.so`), bytes);
  }
  return (mode, count, loaded = libraries) => [program, mode, `${count}`, folder, `${loaded}`];
}
