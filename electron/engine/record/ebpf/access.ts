/** What the eBPF sampler needs of this machine, and the fix for each thing that is missing. */
import { existsSync } from 'node:fs';
import { release } from 'node:os';
import { isatty } from 'node:tty';
import { getSystemErrorMap } from 'node:util';
import { hasCapability } from '../../linux/proc.ts';
import { UserError } from '../../support/errors.ts';
import {
  appImage,
  installation,
  rebuildCommand,
  rebuildRemedy,
  typedCommand,
} from '../../support/installation.ts';
import { nativeFile } from '../../support/paths.ts';
import { forSurface } from '../../support/surface.ts';
import { elevate, type Ask, type Elevated } from '../sampling/elevation.ts';
import { elevators, lackOfElevator } from '../sampling/elevators.ts';

const CAP = { sysAdmin: 21n, perfmon: 38n, bpf: 39n };
const OR_PERF = 'or record with --backend perf.';

function requireKernel(): void {
  const [major, minor] = release().split('.').map(Number);
  if (major < 6 || (major === 6 && minor < 1)) {
    throw new UserError(
      `The eBPF sampler needs Linux 6.1, for bpf_loop and for maps that grow, and this is ${release()}.`,
      `Upgrade the kernel, ${OR_PERF}`,
    );
  }
  if (!existsSync('/sys/kernel/btf/vmlinux')) {
    throw new UserError(
      "The eBPF sampler needs the kernel's BTF, and /sys/kernel/btf/vmlinux is missing.",
      `Mount /sys, or boot a kernel with CONFIG_DEBUG_INFO_BTF, ${OR_PERF}`,
    );
  }
}

/** The loader needs nothing from sudo or pkexec. */
export function hasEbpfRights(): boolean {
  if (process.env.UNSPOOL_ELEVATE) return false;
  return hasCapability(CAP.sysAdmin) || (hasCapability(CAP.bpf) && hasCapability(CAP.perfmon));
}

/** The command that gives the loader its rights; none if we have them already. */
function elevator(): string[] {
  if (hasEbpfRights()) return [];
  const hasTerminal = forSurface({ command: isatty(2), window: false });
  const name = elevators(hasTerminal).at(0);
  if (name === undefined) {
    throw new UserError(
      `The eBPF sampler needs CAP_BPF and CAP_PERFMON, and ${lackOfElevator()} to grant them.`,
      `Run it as root, or install one of them, ${OR_PERF}`,
    );
  }
  // Where nobody can type a password, sudo must fail and not wait.
  return name === 'sudo' && !hasTerminal ? [name, '-n'] : [name];
}

/** Throws if it is plain that the loader cannot work. */
export function loaderCommand(): string[] {
  const loader = nativeFile('unspool-bpf');
  if (!existsSync(loader)) {
    throw new UserError(
      'The eBPF sampler was not built, as clang or libbpf was missing.',
      installation() === 'package'
        ? `Install a package that was built with them, ${OR_PERF}`
        : `Run \`sudo apt-get install clang libbpf-dev\` and ${rebuildCommand()}, ${OR_PERF}`,
    );
  }
  requireKernel();
  if (appImage() && !hasEbpfRights()) {
    throw new UserError(
      "The eBPF sampler needs root's rights, and root cannot read this AppImage's files.",
      `Run \`sudo ${typedCommand()} record --backend ebpf --pid PID -o FILE\`, or install the deb or the tar.gz, ${OR_PERF}`,
    );
  }
  return [...elevator(), loader];
}

/** For the workbench, whose user is asked in the page. Undefined if the loader needs nothing from anyone. */
export async function elevateLoader(ask: Ask, stop: AbortSignal): Promise<Elevated | undefined> {
  if (hasEbpfRights()) return undefined;
  const command = [...loaderCommand().slice(-1), '--greet'];
  const otherwise = 'Choose the perf sampler, which needs none.';
  return elevate({ command, program: "the eBPF sampler's loader", otherwise, ask, stop });
}

export function explainEarlyExit([program, ...rest]: string[], said: string): UserError {
  const quote = said ? `: "${said}"` : '';
  if (rest.length === 0)
    return new UserError(`The eBPF loader does not start${quote}.`, rebuildRemedy());
  return new UserError(
    `The eBPF sampler needs CAP_BPF and CAP_PERFMON, and ${program} did not grant them${quote}.`,
    `Run it in a terminal where sudo may ask for your password, or as root, ${OR_PERF}`,
  );
}

/** `step` is the loader's name for what it was doing. */
export function explainRefusal(step: string, errno: number, pid: number): UserError {
  const [code, text] = getSystemErrorMap().get(-errno) ?? ['', `error ${errno}`];
  if (step === 'owner') {
    return new UserError(
      `No permission to sample process ${pid}: it is another user's, or has gained privilege.`,
      `Run \`sudo ${typedCommand()} record --backend ebpf --pid ${pid} -o FILE\`.`,
    );
  }
  if (code === 'EMFILE') {
    return new UserError(
      'The eBPF loader has too few file descriptors: it takes one for each thread on each CPU, up to the limit (`ulimit -Hn`).',
      'Raise it with `sudo prlimit --pid $$ --nofile=524288`, and start Unspool from that shell.',
    );
  }
  if (code === 'EPERM' || (code === 'EACCES' && step !== 'load')) {
    return new UserError(
      `The kernel refuses the eBPF sampler (${step}: ${text}): a container, a user namespace or lockdown withholds the right.`,
      `In a container, add \`--cap-add BPF --cap-add PERFMON\`; ${OR_PERF}`,
    );
  }
  return new UserError(
    `The kernel does not take the eBPF sampler (${step}: ${text}).`,
    `It needs CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS, and as root UNSPOOL_DEBUG=1 shows the verifier's words; ${OR_PERF}`,
  );
}
