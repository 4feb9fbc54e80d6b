import { mayBeStub, type Copy } from '../elf/code-search.ts';
import type { Language } from '../unwind/language.ts';
import type { Runtime } from '../unwind/runtime.ts';
import { cpython } from './cpython/cpython.ts';
import { go } from './go/go.ts';
import { hotspot } from './hotspot/hotspot.ts';
import { luajit } from './luajit/luajit.ts';
import { anyJit } from './naming-advice.ts';
import { v8 } from './v8/v8.ts';

/** Each is asked about a frame in this order. */
export const RUNTIMES: readonly Runtime[] = [go, v8, hotspot, luajit, cpython, anyJit];

export const LANGUAGES: readonly Language[] = RUNTIMES.flatMap(({ language }) => language ?? []);

/** Whether a copy of some of a binary's code is rather a piece of its runtime's generated code. */
export function isRuntimeStub(copy: Copy): boolean {
  return mayBeStub(copy) && suggestsPerfMap(copy.elf.name, true);
}

/** Whether a process that maps this may write a perf map. */
export function suggestsPerfMap(path: string, isBinary: boolean): boolean {
  if (!isBinary) return path !== '[vsyscall]';
  return RUNTIMES.some((runtime) => runtime.writesPerfMap && runtime.isBinary?.(path));
}
