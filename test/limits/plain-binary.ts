/** A small binary whose parts the tests replace, and the commands that read those. */
import { readFileSync } from 'node:fs';
import { withSection } from '../support/containers.ts';
import { fileOf } from '../support/profiles.ts';
import { assemble } from '../support/subjects.ts';

export const CODE = 0x1000;
const SECTIONS = [
  '.debug_info',
  '.debug_abbrev',
  '.debug_ranges',

  '.zdebug_frame',
  '.sframe',
  '.gnu_debugdata',
];
/** 64 KiB of code with an FDE, and a byte in each section that a test replaces. */
export const PLAIN = readFileSync(
  assemble(`.text; .type f,@function; f: .cfi_startproc; .fill 65536,1,0x50; .cfi_endproc; .size f,.-f
${SECTIONS.map((name) => `.section ${name}; .byte 0`).join('\n')}`),
);
export const bytesOf = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
export const many = (length, make) =>
  Buffer.concat(Array.from({ length }, (_, index) => make(index)));
export const replaced = (sections, options) =>
  fileOf(
    Object.entries(sections).reduce(
      (bytes, [name, content]) => withSection(bytes, name, content, options),
      PLAIN,
    ),
  );
export const patched = (offset, bytes) =>
  Buffer.from(PLAIN).fill(bytes, offset, offset + bytes.length);

export const names = (path) => ['symbolize', path, CODE.toString(16)];
export const rows = (path) => ['deltas', path, '--check'];
