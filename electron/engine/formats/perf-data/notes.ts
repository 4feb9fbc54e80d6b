/** What the reader of a perf.data's profile should know about how it was recorded. */
import type { EventOf } from '../../process/samples/events.ts';
import { counted } from '../../support/text.ts';
import { Field, isOffCpu, isSwitch, OFF_CPU_CHAIN_LIMIT } from './attributes.ts';
import type { Scan } from './scan.ts';
import type { Waits } from './waits.ts';

const WALL_FLAGS = '-e cpu-clock -e context-switches/period=1/ --switch-events --call-graph dwarf';

function notesOnWaits({ parsers, switches, switchParser }: Scan, waits: Waits): (string | false)[] {
  const { source, events, endless } = waits;
  const switching = parsers.find((parser) => Boolean(parser) && isSwitch(parser.event))?.event.name;
  if (source === null) {
    return [
      switchParser !== undefined &&
        `The samples of ${switchParser.event.name} say where threads began to wait, but not for how long. For waiting time, add --switch-events to perf record.`,
      switchParser === undefined &&
        (switching !== undefined || switches.hasRecords) &&
        `Waiting time is not shown, as it needs a sample at every context switch, and the length of each wait. Record with ${WALL_FLAGS}, with the right to sample the kernel.`,
    ];
  }
  return [
    source === 'off-cpu' &&
      `perf's --off-cpu follows frame pointers, for up to ${OFF_CPU_CHAIN_LIMIT} frames, and leaves out threads that were preempted. Waits that it added up have no time, so they are spread evenly over the timeline, and dated at its end. For whole stacks and times, record with ${WALL_FLAGS}.`,
    source === 'switches' &&
      switchParser === undefined &&
      'The waits in the sample type wall have no stacks. For those, add -e context-switches/period=1/ to perf record, with the right to sample the kernel.',
    !events.some(({ state }) => state === 'running') &&
      `The sample type wall holds only waiting, as no samples measure time on a CPU. For both, record with ${WALL_FLAGS}.`,
    endless > 0 &&
      `The sample type wall leaves out ${counted(endless, 'wait')} whose end was not recorded.`,
  ];
}

export function notesOn(scan: Scan, waits: Waits, path: string): EventOf<'note'>[] {
  const { parsers, timeline, guestSamples, store, header, arch } = scan;
  const unwindable = parsers.filter(({ hasStack }) => hasStack);
  const others = parsers.filter(({ hasStack }) => !hasStack).map(({ event }) => event);
  const chained = others
    .filter((event) => event.hasUserChain && !isOffCpu(event))
    .map(({ name }) => name);
  const sampled = [...unwindable.map(({ event }) => event), ...others];
  return [
    sampled.length === 0 &&
      `${path} holds no samples. Make it with \`perf record\`, while the program is busy.`,
    chained.length > 0 &&
      `The samples of ${chained.join(', ')} hold no stack copy, so their stacks are the kernel's frame-pointer chains, which skip the caller of any function without a frame. To unwind with the tables, record with --call-graph dwarf.`,
    store.deferred.missing > 0 &&
      `The recording lacks the deferred user chain of ${counted(store.deferred.missing, 'sample')}: it was lost, or the thread did not leave the kernel again before the end. Record without \`defer\` to have every chain.`,
    header.machine === undefined &&
      (arch
        ? `${path} does not name its processor. Its registers and mappings are those of ${arch.name}.`
        : `${path} does not name its processor, and nothing in it tells. x86-64 is assumed.`),
    others.some((event) => !event.hasUserChain && event.fields & Field.branches) &&
      'Branch records (--call-graph lbr) are not read. Record with --call-graph dwarf or fp.',
    sampled.some((event) => !(event.fields & Field.time)) &&
      'The samples have no times, so they are taken in the order of the file, and across an exec may be matched with the wrong program. Record with --timestamp.',
    guestSamples > 0 &&
      `${counted(guestSamples, 'sample')} taken in a virtual machine or a hypervisor are left out.`,
    timeline.wasThrottled &&
      'The kernel throttled sampling, so some time is under-counted. Lower -F.',
    ...notesOnWaits(scan, waits),
  ].flatMap((text) => (text ? [{ type: 'note', text }] : []));
}
