/** What native files need of the system that they run on. */
import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { tool } from '../support/machine.ts';

/** The newest of each that both Ubuntu 22.04 and RHEL 9.0 have: glibc 2.34, GCC 11, elfutils 0.186. */
const NEWEST = {
  GLIBC: '2.34',
  GLIBCXX: '3.4.29',
  CXXABI: '1.3.13',
  GCC: '7.0.0',
  ELFUTILS: '1.7',
  ZLIB: '1.2.9',
};

export const DEBIAN_PACKAGES = {
  libc6: /^(lib(c|m|dl|pthread)|ld-linux.*)\.so/,
  'libstdc++6': /^libstdc\+\+\.so\.6$/,
  'libgcc-s1': /^libgcc_s\.so\.1$/,
  libelf1: /^libelf\.so\.1$/,
  zlib1g: /^libz\.so\.1$/,
};

export function filesIn(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

export function isElf(path) {
  const [file, magic] = [openSync(path), Buffer.alloc(4)];
  readSync(file, magic);
  closeSync(file);
  return magic.toString() === '\x7fELF';
}

export function librariesOf(path) {
  return [...tool('readelf', ['-dW', path]).matchAll(/NEEDED.*\[(.*)\]/g)].map(([, name]) => name);
}

/** A version of no known family, such as GLIBC_ABI_DT_RELR, counts as too new. */
export function tooNewIn(path) {
  const [, needs = ''] = tool('readelf', ['-VW', path]).split('Version needs section');
  return [...needs.matchAll(/Name: (\S+)/g)]
    .map(([, name]) => name)
    .filter((name) => {
      const [, family, version] = /^([A-Z]+)_([\d.]+)$/.exec(name) ?? [];
      return !NEWEST[family] || version.localeCompare(NEWEST[family], 'en', { numeric: true }) > 0;
    });
}
