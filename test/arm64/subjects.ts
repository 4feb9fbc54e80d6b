/** The programs that the guest runs, and the stacks that they have by construction. */
import { writeFileSync } from 'node:fs';
import { scratchPath } from '../support/machine.ts';
import { SWAPPING } from '../support/python-chains.ts';
import { TO_MAIN } from '../support/stacks.ts';
import { NO_FP, WITH_FP } from '../support/subjects.ts';
import { crossC, crossGo } from './cross-build.ts';
import { install, overlay } from './guest.ts';
import { pythonRoot } from './packages.ts';

/** A call chain, or any start of it. */
function upTo(...names) {
  return names.reduceRight((rest, name) => `(;${name}${rest})?`, '');
}

function python(root) {
  overlay(root, pythonRoot());
  install(root, SWAPPING, 'opt/swapping.py');
  const script = scratchPath('python');
  writeFileSync(script, '#!/bin/sh\nexec /usr/bin/python3.11 /opt/swapping.py 1000\n', {
    mode: 0o755,
  });
  return script;
}

const C_CHAIN = {
  among: 'level|leaf',
  chain: `${TO_MAIN}${upTo('level1', 'level2', 'level3', 'leaf')}$`,
};
const GO_CALLS = ['level1', 'level2', 'middle', 'inner', 'leaf'].map((name) => `main.${name}`);
const GO_LABELS = {
  args: 'traces',
  labelled: { one: ';main.first', two: ';main.second', none: ';main.unlabelled' },
};
const EDGES = ['prologue', 'epilogue'];

/**
 * Every stack that matches `among`, which leaves out start-up, must match `chain`.
 * `culprits` has the causes for which `compare` may blame some functions.
 * `labelled` has the stacks that carry each value of the label `trace`, and those that carry none.
 * `complete` replaces the usual lowest percentage.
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
  deep: {
    build: () => crossC('recursion.c', NO_FP),
    args: '3000',
    // Until the tables are loaded there is only a copy of the stack, which is too small.
    complete: 90,
    among: '^_start.*spin',
    chain: `${TO_MAIN}(;descend){3000};spin$`,
  },
  'go-labels': {
    build: () => crossGo('current', { subject: 'go-labels' }),
    ...GO_LABELS,
  },
  'cgo-labels': {
    build: () => crossGo('current', { subject: 'go-labels', cgo: true }),
    ...GO_LABELS,
  },
  'c-labels': {
    build: () => crossC('custom-labels.c custom-labels-library.c', `${NO_FP} -rdynamic`),
    labelled: { one: ';first', two: ';second', none: ';unlabelled|;unreadable' },
  },
  python: { build: python },
  miscounted: {
    build: () => crossC('arm64-miscounted.c', `${NO_FP} -mbranch-protection=pac-ret -Wl,-z,now`),
  },
};
