/** Run by the build, and by an installation, on the Node that will run the command. */
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { BUNDLES, CACHE, compile } from './code-cache.ts';

mkdirSync(CACHE, { recursive: true });
for (const name of readdirSync(BUNDLES).filter((each) => each !== 'unspool.cjs')) {
  const source = readFileSync(`${BUNDLES}/${name}`);
  // Every function is compiled. The flag is put back, as bytecode is valid only for the same flags.
  setFlagsFromString('--no-lazy');
  const script = compile(name, source);
  setFlagsFromString('--lazy');
  // V8 does not check what it is given, so no half of a file may ever bear the name.
  writeFileSync(`${CACHE}/.partial`, Buffer.concat([source, script.createCachedData()]));
  renameSync(`${CACHE}/.partial`, `${CACHE}/${name}`);
}
