/** Greenlets take turns on one stack, so what lies above a greenlet's first frame is another's. */
import type { Evidence } from '../../unwind/evidence.ts';
import type { RuntimeSteps } from '../../unwind/runtime.ts';
import type { Site } from '../../unwind/sites.ts';
import type { Walk } from '../../unwind/walk.ts';

const FIRST_FRAME: Evidence = {
  sentence:
    'A guess: by its name, a greenlet starts in this function. The stack above it belongs to whichever greenlet last ran there.',
};

export function startsGreenlet(site: Site): boolean {
  return (
    site.module.name.startsWith('_greenlet') &&
    site.symbol?.name.includes('::inner_bootstrap(') === true
  );
}

export function greenletSteps(walk: Walk): RuntimeSteps {
  return {
    advance(site) {
      if (!startsGreenlet(site)) return undefined;
      walk.restOn(FIRST_FRAME);
      return 'greenlet-root';
    },
  };
}
