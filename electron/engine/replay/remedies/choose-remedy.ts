import { forSurface, missingBinaryRemedy } from '../../support/surface.ts';
import { STOP_REASONS, type StopCode } from '../../unwind/stop-reasons.ts';
import { setting, useUnwinder } from './controls.ts';
import type { Facts } from './facts.ts';
import {
  byTables,
  forBadRule,
  forCodeNotKept,
  forFalseStep,
  forGeneratedCode,
  forNoRule,
  forNullReturn,
  forUnknownRegister,
} from './of-code.ts';
import {
  forLateTable,
  forMissingPage,
  forOtherStack,
  forSmallCopy,
  forSwitch,
} from './of-copies.ts';
import { forPageAbsentFromEbpfCopy, forShortEbpfCopy } from './of-ebpf-copies.ts';

function forKernelOnly({ sampler }: Facts): string {
  const how = sampler === 'perf.data' ? '`perf record --all-user`' : setting('noKernel');
  return `Nothing is wrong. To leave such samples out, record with ${how}.`;
}

function forUnmappedCode({ sampler, capture }: Facts): string {
  if (sampler === 'core')
    return 'The thread may have called through a bad pointer: its return address says from where.';
  if (sampler === 'ptrace')
    return `The mappings changed as it was sampled. Record with ${setting('perf')}, which is told of each change.`;
  if (capture.lost === 0) return 'No setting cures this: the recording does not have that mapping.';
  const how = sampler === 'perf.data' ? 'a lower -F' : setting('lowerRate');
  return `Records were lost, and the mapping may have been among them. Record with ${how}.`;
}

function forKernelDepth(facts: Facts): string {
  // `auto` turns to the kernel's chain only where the tables can go no further.
  if (facts.walk.unwinder.follows !== 'tables') return byTables(facts);
  return facts.sampler === 'ebpf'
    ? 'No setting cures this: the eBPF sampler takes at most 127 frames of that walk.'
    : 'Raise kernel.perf_event_max_stack.';
}

/** Each returns undefined where the catalogue's remedy fits. */
const CHOOSERS: Partial<Record<StopCode, (facts: Facts) => string | undefined>> = {
  'no-rule': forNoRule,
  'generated-code': forGeneratedCode,
  'code-not-kept': forCodeNotKept,
  'bad-rule': forBadRule,
  'binary-missing': ({ walk }) => walk.frames[walk.depth - 1].module.remedy,
  'binary-changed': () => `${missingBinaryRemedy()} Or record again.`,
  'stack-copy-too-small': (facts) => forShortEbpfCopy(facts) ?? forSmallCopy(facts),
  'stack-page-missing': (facts) => forPageAbsentFromEbpfCopy(facts) ?? forMissingPage(facts),
  'other-stack': forOtherStack,
  'stack-switch': forSwitch,
  'read-outside-stack': forFalseStep,
  'register-unknown': forUnknownRegister,
  'bad-return-address': forFalseStep,
  'null-return-address': forNullReturn,
  'no-progress': forFalseStep,
  'too-deep': forFalseStep,
  'unmapped-code': forUnmappedCode,
  'exec-in-progress': forKernelOnly,
  'no-user-state': forKernelOnly,
  'fp-invalid': byTables,
  'fp-null': byTables,
  'kernel-chain-ended': byTables,
  'kernel-depth-limit': forKernelDepth,
  'no-stack-copy': byTables,
  'no-kernel-chain': ({ event }) =>
    event.stack === 'none'
      ? 'Record with `perf record --call-graph fp`.'
      : `${useUnwinder('fp')}, which follows the same frame records.`,
  'table-not-loaded': forLateTable,
  'table-over-budget': () =>
    `Record with ${setting('largerBudget')}. ${forSurface({ command: '`unspool health`', window: 'The Health pane' })} shows what each module takes.`,
  'rule-not-expressible': () => `Record with ${setting('audit')}, or with ${setting('perf')}.`,
  'ebpf-walk-differs': () => `Record with ${setting('audit')}, and please report it.`,
};

export function chooseRemedy(code: StopCode, facts: Facts): string | null {
  return CHOOSERS[code]?.(facts) ?? STOP_REASONS[code].remedy;
}
