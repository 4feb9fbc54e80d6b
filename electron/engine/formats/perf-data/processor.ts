/** Which processor a perf.data is of. An old recording from a pipe does not say, and leaves only signs. */
import { architectureOf } from '../../arch/architectures.ts';
import type { Architecture } from '../../arch/rules/architecture.ts';
import { UserError } from '../../support/errors.ts';
import type { PerfHeader } from './header.ts';
import type { Timeline } from './timeline.ts';

const READABLE = 'Unspool reads recordings of x86-64 and arm64 only.';
/** By the number of registers that `--call-graph dwarf` asks for. */
const BY_REGISTERS: Record<number, string | undefined> = {
  16: 'a 32-bit processor',
  20: 'x86_64',
  33: 'aarch64',
};
const LOADERS: [path: RegExp, machine: string][] = [
  [/\/(x86_64-linux-\w+\/|ld-(linux-x86-64|musl-x86_64)\.)|^\[vsyscall\]$/, 'x86_64'],
  [/\/(aarch64-linux-\w+\/|ld-(linux|musl)-aarch64\.)/, 'aarch64'],
];
/** x86-64 keeps the kernel's code in the top 2 GiB. */
const X86_KERNEL = 0xffffffff80000000n;

function bySigns({ events }: PerfHeader, timeline: Timeline): string | undefined {
  for (const { registerBits } of events.all) {
    const machine = BY_REGISTERS[registerBits.length];
    if (machine) return machine;
  }
  for (const path of timeline.paths()) {
    const found = LOADERS.find(([pattern]) => pattern.test(path));
    if (found) return found[1];
  }
  const kernel = timeline.kernel?.offset ?? 0n;
  if (kernel > 0n && kernel < 2n ** 32n) return 'a 32-bit processor';
  return kernel >= X86_KERNEL ? 'x86_64' : undefined;
}

/** Undefined if nothing tells. */
export function processorOf(
  header: PerfHeader,
  timeline: Timeline,
  name: string,
): Architecture | undefined {
  const machine = header.machine ?? bySigns(header, timeline);
  if (machine === undefined) return undefined;
  if (machine === 'x86_64') return architectureOf('x86-64');
  if (machine === 'aarch64' || machine === 'arm64') return architectureOf('arm64');
  throw new UserError(`${name} was recorded on ${machine}.`, READABLE);
}

export function unknownProcessor(name: string): UserError {
  return new UserError(
    `${name} does not say which processor it was recorded on: it is truncated, or from a very old perf.`,
    'Copy it again, or record anew.',
  );
}
