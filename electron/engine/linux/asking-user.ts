/** Under sudo or pkexec, whoever will open the capture has fewer rights than the recorder. */
import { constants, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { attempt } from '../support/errors.ts';

export function askingUser(): number | undefined {
  const uid = Number(process.env.PKEXEC_UID ?? process.env.SUDO_UID);
  return Number.isInteger(uid) && uid !== process.geteuid?.() ? uid : undefined;
}

export const isForAnotherUser = (): boolean => askingUser() !== undefined;

function allows(path: string, bit: number): boolean {
  if (!(statSync(path).mode & bit)) return false;
  return path === dirname(path) || allows(dirname(path), constants.S_IXOTH);
}

/** By its mode and those of its folders. */
export function isReadableByAll(path: string): boolean {
  return attempt(() => allows(realpathSync(path), constants.S_IROTH)) ?? false;
}
