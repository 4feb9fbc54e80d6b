import type { Site } from '../../unwind/sites.ts';

const BINARY = /\/(lib)?python[23]?(\.\d+)?[dmt]*(\.so[.\d]*)?$/;

export const isPython = (path: string): boolean => BINARY.test(path);

export function isInterpreter(site: Site): boolean {
  // Asking other modules for names would have their symbols loaded.
  const mayBe = site.isMachinery || site.module.name.includes('python');
  return mayBe && site.symbol?.name === '_PyEval_EvalFrameDefault';
}
