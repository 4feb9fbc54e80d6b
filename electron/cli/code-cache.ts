/**
 * Loads the command's bundles from V8's bytecode, where the build has saved that for this release
 * of Node. Compiling them takes longer than many a command does.
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Script } from 'node:vm';

type Wrapper = (exports: object, require: (id: string) => unknown, filename: string) => void;

export const BUNDLES = import.meta.dirname;
export const CACHE = `${BUNDLES}/../code-cache/${process.version}-${process.arch}-${process.versions.v8}`;

/** Each takes milliseconds to load, and most commands import it without ever calling it. */
const SLOW_BUILT_INS = ['node:child_process', 'node:crypto', 'node:zlib'];

const requireOther = createRequire(import.meta.filename);
const loaded = new Map<string, object>();

function requireFromChunk(id: string): unknown {
  if (id.startsWith('./')) return loadChunk(id.slice(2));
  if (!SLOW_BUILT_INS.includes(id)) return requireOther(id);
  let builtIn: object | undefined;
  const get = (_: object, key: PropertyKey): unknown =>
    Reflect.get((builtIn ??= requireOther(id) as object), key);
  return new Proxy({}, { get });
}

export function compile(name: string, source: Buffer, cachedData?: Buffer): Script {
  const wrapped = `(function (exports, require, __filename) {${source.toString()}\n})`;
  return new Script(wrapped, { filename: `${BUNDLES}/${name}`, cachedData });
}

/** V8 refuses bytecode made with other flags, but knows its source only by length. So a copy comes first. */
function savedBytecode(name: string, source: Buffer): Buffer | undefined {
  try {
    const saved = readFileSync(`${CACHE}/${name}`);
    return source.equals(saved.subarray(0, source.length))
      ? saved.subarray(source.length)
      : undefined;
  } catch {
    return undefined;
  }
}

export function loadChunk(name: string): object {
  let exports = loaded.get(name);
  if (exports === undefined) {
    loaded.set(name, (exports = {}));
    const path = `${BUNDLES}/${name}`;
    const source = readFileSync(path);
    const run = compile(name, source, savedBytecode(name, source)).runInThisContext() as Wrapper;
    run(exports, requireFromChunk, path);
  }
  return exports;
}
