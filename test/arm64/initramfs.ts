/** Packs a folder as the "newc" cpio archive that Linux unpacks into its first file system. */
import { appendFileSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { scratchPath } from '../support/machine.ts';

function appendPadded(archive, bytes) {
  appendFileSync(archive, bytes);
  appendFileSync(archive, Buffer.alloc(-bytes.length & 3));
}

function appendEntry(archive, name, mode, content = Buffer.alloc(0)) {
  // Inode, mode, owner, group, links, time, size, four device numbers, name's size, checksum.
  const fields = [0, mode, 0, 0, 1, 0, content.length, 0, 0, 0, 0, Buffer.byteLength(name) + 1, 0];
  const header = fields.map((value) => value.toString(16).padStart(8, '0')).join('');
  appendPadded(archive, Buffer.from(`070701${header}${name}\0`));
  appendPadded(archive, content);
}

/** It is not compressed, because the emulated CPU would have to undo that. */
export function packInitramfs(root) {
  const archive = scratchPath('initramfs.cpio');
  for (const name of readdirSync(root, { recursive: true }).sort()) {
    const path = join(root, name);
    const status = lstatSync(path);
    if (status.isDirectory()) appendEntry(archive, name, status.mode);
    else if (status.isFile()) appendEntry(archive, name, status.mode, readFileSync(path));
    else appendEntry(archive, name, status.mode, readlinkSync(path, 'buffer'));
  }
  appendEntry(archive, 'TRAILER!!!', 0);
  return archive;
}
