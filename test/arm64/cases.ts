/** The programs that the guest runs, and the stacks that they have by construction. */
import { TO_MAIN } from '../support/stacks.ts';
import { NO_FP, WITH_FP } from '../support/subjects.ts';
import { crossC, crossGo } from './cross-build.ts';

/** A call chain, or any start of it. */
function upTo(...names) {
  return names.reduceRight((rest, name) => `(;${name}${rest})?`, '');
}

const C_CHAIN = {
  among: 'level|leaf',
  chain: `${TO_MAIN}${upTo('level1', 'level2', 'level3', 'leaf')}$`,
};
const GO_CALLS = ['level1', 'level2', 'middle', 'inner', 'leaf'].map((name) => `main.${name}`);
const EDGES = ['prologue', 'epilogue'];

/**
 * Every stack that matches `among`, which leaves out start-up, must match `chain`.
 * `culprits` has the causes for which `compare` may blame some functions.
 */
export const SUBJECTS = {
  'c-nofp': {
    build: () => crossC('chain.c', NO_FP),
    ...C_CHAIN,
    culprits: { in: 'level3|leaf', causes: ['no-frame-pointer', 'frameless-leaf'] },
  },
  'c-pac': {
    build: () => crossC('chain.c', `${WITH_FP} -mbranch-protection=pac-ret+leaf`),
    ...C_CHAIN,
    culprits: { in: 'level|leaf', causes: EDGES },
  },
  signal: {
    build: () => crossC('arm64-signal.c', `${NO_FP} -mbranch-protection=pac-ret`),
    among: 'spin',
    chain: `${TO_MAIN};outer;faulting;__kernel_rt_sigreturn;handler;spin$`,
    culprits: { in: 'spin', causes: ['frameless-leaf'] },
  },
  vdso: {
    build: () => crossC('vdso.c', NO_FP),
    among: 'clock_gettime',
    chain: `${TO_MAIN};ask_time(;clock_gettime@plt|;clock_gettime(;__kernel_clock_gettime)?)$`,
    culprits: { in: '__kernel', causes: ['frameless-leaf'] },
  },
  go: {
    build: () => crossGo('current'),
    among: 'main.(level|leaf)',
    // The scheduler's signal may add frames of its own.
    chain: `^runtime.goexit;runtime.main;main.main${upTo(...GO_CALLS)}($|;runtime\\.|;__kernel_rt_sig)`,
    culprits: { in: 'main.(level|leaf)', causes: ['frameless-leaf', ...EDGES] },
  },
};
