/**
 * electron-builder's hook. It links, lists and starts whatever is named `unspool`, so our launcher
 * takes that name from Electron's binary, and a plain Node comes along to run the commands.
 */
import { execFileSync } from 'node:child_process';
import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { FuseV1Options, FuseVersion } from '@electron/fuses';
import type { AfterPackContext } from 'electron-builder';

const root = join(import.meta.dirname, '..');
const nodeRelease = join(root, `node_modules/node/node_modules/node-linux-${process.arch}`);

export async function afterPack(context: AfterPackContext): Promise<void> {
  const packed = (path: string): string => join(context.appOutDir, path);
  // `electronFuses` would be applied after this hook, and so to the launcher.
  await context.packager.addElectronFuses(context, {
    version: FuseVersion.V1,
    [FuseV1Options.RunAsNode]: false,
    [FuseV1Options.EnableNodeOptionsEnvironmentVariable]: false,
    [FuseV1Options.EnableNodeCliInspectArguments]: false,
    [FuseV1Options.GrantFileProtocolExtraPrivileges]: false,
  });
  renameSync(packed('unspool'), packed('unspool-window'));
  // Ours replaces electron-builder's AppRun, which changes PATH and may drop the sandbox.
  for (const name of ['unspool', 'AppRun']) {
    cpSync(join(root, 'dist/native/unspool-launcher'), packed(name));
  }
  cpSync(join(root, 'node_modules/node/bin/node'), packed('resources/node/node'));
  cpSync(join(nodeRelease, 'LICENSE'), packed('resources/node/LICENSE'));
  execFileSync(packed('resources/node/node'), [
    packed('resources/app/dist/node/save-bytecode.cjs'),
  ]);
}
