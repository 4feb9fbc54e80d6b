/** Small profiles made by hand, and stock pprof's dumps read back. */
import { writeFileSync } from 'node:fs';
import { importProfile } from '../../electron/engine/profile/import/import-profile.ts';
import { finish } from '../../electron/engine/support/work.ts';
import { succeed } from './cli.ts';
import { scratchPath } from './machine.ts';

export function fileOf(content, name = 'profile') {
  const path = scratchPath(name);
  writeFileSync(path, content);
  return path;
}

export function readProfile(content) {
  return finish(importProfile(Buffer.from(content), 'it'));
}

/** By sample, its functions from the root. An inlined one is joined to its holder by `>`. */
export function stacksOf({ stack, stacks, locations }) {
  const nameOf = (id) =>
    id < 0
      ? ['[incomplete]', '[no stack]'][-1 - id]
      : locations[id].frames
          .map((frame) => frame.function)
          .reverse()
          .join('>');
  return Array.from(stack.view(), (leaf) =>
    stacks
      .pathTo(leaf)
      .map((node) => nameOf(stacks.labels.values[node]))
      .join(';'),
  );
}

/** By sample type, the sum over all samples. */
export function totalsOf(profile) {
  return Object.fromEntries(profile.sampleTypes.map(({ name }, at) => [name, profile.total(at)]));
}

export async function exported(input, format, ...flags) {
  const path = scratchPath(`exported.${format}`);
  await succeed(['report', input, '--format', format, '-o', path, ...flags]);
  return path;
}

/** From `pprof -raw`: the sample types, and the values of each stack of addresses, leaf first. */
export function parsePprofDump(text) {
  const [, types, samples, locations] = /Samples:\n(.*)\n([^]*?)^Locations\n([^]*?)^Mappings/m.exec(
    text,
  );
  const addresses = new Map(
    Array.from(locations.matchAll(/^ *(\d+): (0x\w+)/gm), ([, id, address]) => [id, address]),
  );
  const stacks = {};
  for (const [, values, ids] of samples.matchAll(/^ *([-\d ]+):([\d ]*)$/gm)) {
    const key = ids
      .split(' ')
      .filter(Boolean)
      .map((id) => addresses.get(id))
      .join(' ');
    stacks[key] = values
      .trim()
      .split(/ +/)
      .map((value, type) => Number(value) + (stacks[key]?.[type] ?? 0));
  }
  return { types: types.replace('[dflt]', '').trim().split(' '), stacks };
}
