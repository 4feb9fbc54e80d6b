/** An emulated arm64 machine with no network, which runs one script and hands back its files. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, cpSync, mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { ROOT, scratchPath, tool } from '../support/machine.ts';
import { packInitramfs } from './initramfs.ts';
import { arm64Node, kernel, qemu, runtimeRoot } from './packages.ts';

export const GUEST_UNSPOOL = 'node /opt/unspool/dist/node/unspool.cjs';

/** In the order in which they load. */
const DISK_DRIVERS = [
  'virtio/virtio_ring',
  'virtio/virtio',
  'virtio/virtio_mmio',
  'block/virtio_blk',
];
const DISK_BYTES = 256 << 20;
const TIME_LIMIT_MINUTES = 20;

const MACHINE = [
  ...['-machine', 'virt', '-smp', '1', '-m', '2048', '-nodefaults', '-nic', 'none'],
  // The architected signing algorithm, and SVE, are slow to emulate.
  ...['-cpu', 'max,pauth-impdef=on,sve=off'],
  // Time is counted in instructions, 8 ns each. Samples then land on any instruction, and not only
  // between translated blocks, and their number does not depend on the host's load.
  ...['-icount', 'shift=3,sleep=off'],
  ...['-display', 'none', '-serial', 'stdio', '-no-reboot'],
  ...['-append', 'console=ttyAMA0 quiet panic=-1'],
];

export function install(root, source, path) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  copyFileSync(source, join(root, path));
}

export function overlay(root, packages) {
  cpSync(packages, root, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !/\/(usr\/share|gconv)$/.test(path),
  });
}

/** Lays out the guest's files in `root`, which is also the `--sysroot` of its captures. */
export function layOutGuest(root, nativeFiles) {
  overlay(root, runtimeRoot());
  install(root, join(import.meta.dirname, 'init'), 'init');
  install(root, arm64Node(), 'usr/bin/node');
  for (const [index, name] of DISK_DRIVERS.entries())
    install(root, join(kernel().drivers, `${name}.ko`), `drivers/${index}.ko`);
  const modules = Object.keys(manifest.dependencies).map((name) => `node_modules/${name}`);
  for (const path of ['package.json', 'dist/node', ...modules])
    cpSync(join(ROOT, path), join(root, 'opt/unspool', path), { recursive: true });
  for (const file of nativeFiles) install(root, file, `opt/unspool/dist/native/${basename(file)}`);
}

/** Boots, runs the script in an empty folder, and unpacks that folder into `results`. */
export async function runInGuest(root, script, results) {
  writeFileSync(join(root, 'job.sh'), script);
  const disk = scratchPath('results.tar');
  writeFileSync(disk, '');
  truncateSync(disk, DISK_BYTES);
  const { program, env } = qemu();
  const args = [
    ...MACHINE,
    ...['-kernel', kernel().image, '-initrd', packInitramfs(root)],
    ...['-drive', `if=none,id=results,format=raw,file=${disk}`],
    ...['-device', 'virtio-blk-device,drive=results'],
  ];
  const emulator = spawn(program, args, {
    env,
    stdio: ['ignore', 'inherit', 'inherit'],
    timeout: TIME_LIMIT_MINUTES * 60_000,
  });
  const [status, signal] = await once(emulator, 'exit');
  if (emulator.killed) throw new Error(`The guest took more than ${TIME_LIMIT_MINUTES} minutes.`);
  if (status !== 0) throw new Error(`QEMU ended with ${signal ?? `status ${status}`}.`);
  mkdirSync(results, { recursive: true });
  tool('tar', ['-xf', disk, '-C', results]);
}
