import type { ByteSource } from './byte-source.ts';

export const CAPTURE_MAGIC = 'UNSPOOL\0';
export const ELF_MAGIC = '\x7fELF';

const SIGNATURES: [magic: string, kind: string][] = [
  [CAPTURE_MAGIC, 'an Unspool capture'],
  [ELF_MAGIC, 'an ELF binary'],
  ['PERFILE2', 'a perf.data recording'],
  ['!<arch>', 'a static library (ar archive)'],
  ['#!', 'a script'],
  ['MZ', 'a Windows (PE) executable'],
  ['\xcf\xfa\xed\xfe', 'a Mach-O binary'],
  ['\xce\xfa\xed\xfe', 'a Mach-O binary'],
  ['\xca\xfe\xba\xbe', 'a universal Mach-O binary or a Java class'],
  ['\0asm', 'a WebAssembly module'],
  ['\x1f\x8b', 'gzip-compressed data'],
  ['\xfd7zXZ', 'xz-compressed data'],
  ['\x28\xb5\x2f\xfd', 'zstd-compressed data'],
  ['PK\x03\x04', 'a zip archive'],
];

function head(source: ByteSource): string {
  return String.fromCharCode(...source.read(0, Math.min(source.size, 256)));
}

export function hasMagic(source: ByteSource, magic: string): boolean {
  return head(source).startsWith(magic);
}

/** What a file is, by its content, to finish the sentence "It is …". */
export function describeKind(source: ByteSource): string {
  const start = head(source);
  if (start === '') return 'empty';
  const known = SIGNATURES.find(([magic]) => start.startsWith(magic));
  return known?.[1] ?? (start.includes('\0') ? 'data of an unknown kind' : 'a text file');
}
