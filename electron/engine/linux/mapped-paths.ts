/** What the kernel's name for a mapping says about it. */
export const VDSO = '[vdso]';

/** A mapping as the kernel or /proc reports it, with whichever identity it gives. */
export interface ReportedMapping {
  pid: number;
  tid: number;
  start: bigint;
  end: bigint;
  offset: bigint;
  path: string;
  buildId: string | null;
  inode: bigint | null;
  /** When the file was written, as a rebuilt one may be given the old one's inode. */
  modifiedNs?: bigint;
}

export function withoutDeletedMark(path: string): string {
  return path.replace(/ \(deleted\)$/, '');
}

/** Shared memory, which JITs use to map their code twice. It may hold a binary all the same. */
export function isSharedMemory(path: string): boolean {
  return /^\/(memfd:|dev\/zero|SYSV)/.test(path);
}

export function namesFile(path: string): boolean {
  return /^\/(?!\/anon$|anon_hugepage)/.test(path);
}

/** No file can be looked for under this name. */
export function isAnonymous(path: string): boolean {
  return path !== VDSO && (!namesFile(path) || isSharedMemory(path));
}

/** A JIT maps its dump as code, only so that profilers learn where it is. */
export function isJitdump(path: string): boolean {
  return /\/jit-\d+(-\w+)?\.dump$/.test(withoutDeletedMark(path));
}

/** By its name alone: a file that is no shared library. */
export function mayBeProgram(path: string): boolean {
  return (
    path !== '' && !path.startsWith('[') && !path.startsWith('//') && !/\.so($|[._]\d)/.test(path)
  );
}
