/** What the guest runs. Each job leaves one file, which must pass its checks on the host. */
import {
  checkAudit,
  checkChains,
  checkComparison,
  checkComplete,
  checkKernelWalk,
  checkLabels,
  checkPython,
  checkVerification,
} from './checks.ts';
import { GUEST_UNSPOOL } from './guest.ts';
import { SUBJECTS } from './subjects.ts';

function jobs(kind, subjects, script, checks) {
  return subjects.map((subject) => {
    const name = `${kind}-${subject}`;
    const command = `/opt/subjects/${subject} ${SUBJECTS[subject].args ?? ''}`;
    return { name, subject, checks, script: `echo ${name}\n${script(command, name)}` };
  });
}

function launched(flags) {
  return (command, output) =>
    `${GUEST_UNSPOOL} record ${flags} -o ${output} --terminate -- ${command} >/dev/null`;
}

/**
 * Making tables takes the emulated CPU seconds. The subject yields to that, and the recording ends
 * when the subject has had its own CPU time.
 */
function attached(flags, cpuSeconds) {
  return (command, output) =>
    [
      'mkfifo /tmp/ready',
      `sh -c 'renice 19 $$; ulimit -t ${cpuSeconds}; exec ${command}' >/tmp/ready &`,
      'read greeting </tmp/ready',
      `${GUEST_UNSPOOL} record ${flags} -o ${output} --pid $! || kill $!`,
      'wait 2>/dev/null; rm /tmp/ready',
    ].join('\n');
}

function verified(command, output) {
  return `${GUEST_UNSPOOL} verify --json --function probe -- ${command} >${output}`;
}

const CHAINS = ['c-nofp', 'c-pac', 'signal', 'vdso', 'go'];
const LABELS = ['go-labels', 'cgo-labels', 'c-labels'];
const STACK_CHECKS = [checkComplete, checkChains];

export const JOBS = [
  ...jobs('perf', CHAINS, launched('-F 499 -d 1.5'), [...STACK_CHECKS, checkComparison]),
  ...jobs('ebpf', CHAINS, attached('--backend ebpf --audit -F 149', 2), [
    ...STACK_CHECKS,
    checkKernelWalk,
    checkAudit,
  ]),
  // A walk of 3,000 frames takes the emulated CPU tens of milliseconds.
  ...jobs('ebpf', ['deep'], attached('--backend ebpf -F 9', 7), [...STACK_CHECKS, checkKernelWalk]),
  ...jobs('ebpf', LABELS, attached('--backend ebpf -F 249', 2), [checkComplete, checkLabels]),
  // Half of its time goes in starting.
  ...['ebpf', 'ptrace'].flatMap((backend) =>
    jobs(backend, ['python'], attached(`--backend ${backend} -F 149 --no-keep-binaries`, 22), [
      checkComplete,
      checkPython,
    ]),
  ),
  ...jobs('verify', ['miscounted'], verified, [checkVerification]),
];
