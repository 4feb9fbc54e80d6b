/** Profiles with labels. */
import { Profile, StringTable } from 'pprof-format';
import { scratchPath, tool } from './machine.ts';
import { fileOf } from './profiles.ts';
import { buildGo } from './toolchains.ts';

/** By Go's own profiler: `trace` is `one` in main.first and `two` in main.second. */
export function goProfileWithLabels(context) {
  const path = scratchPath('cpu.pb.gz');
  tool(buildGo(context, 'system', { subject: 'go-labels' }), ['traces', path]);
  return path;
}

/** Sample N weighs N, and has the trace `tN` unless `valuesOf` says otherwise. */
export function profileOfTraces(count, valuesOf = (number) => [`t${number}`]) {
  const stringTable = new StringTable();
  const text = (each) => stringTable.dedup(each);
  const names = ['serve', 'even', 'odd'];
  const profile = new Profile({
    sampleType: [{ type: text('samples'), unit: text('count') }],
    function: names.map((name, index) => ({ id: index + 1, name: text(name) })),
    location: names.map((_, index) => ({ id: index + 1, line: [{ functionId: index + 1 }] })),
    sample: Array.from({ length: count }, (_, index) => ({
      locationId: [index % 2 ? 2 : 3, 1],
      value: [index + 1],
      label: valuesOf(index + 1).map((value) => ({ key: text('trace'), str: text(value) })),
    })),
    stringTable,
  });
  return fileOf(profile.encode());
}
