/** A place in the code that occurs in stacks, whatever kind of input it came from. */
import { hex, type Hex } from '../../bytes/addresses.ts';
import { biasOf, type Placed } from '../../elf/placement.ts';
import type { NameSource } from '../../symbols/module-symbols.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import type { Module } from './module.ts';

export interface LocationName {
  name: string;
  /** `profile`: the input came with it. `remote`: the profiled server was asked. */
  source: NameSource | 'dwarf' | 'profile' | 'remote';
  file?: string;
  aliases?: string[];
}

export interface Location {
  readonly module: Module;
  /** At run time, and within the instruction: for a caller, its call. Null if the input has none. */
  readonly address: bigint | null;
  readonly placed: Placed | null;
  /** The same address as an offset into `module.names`; null if no file is to name it. */
  readonly offset: number | null;
  /** Of the function that holds it. */
  readonly named: LocationName | null;
  /** What stands for it without a name: `module+0xADDRESS`. */
  readonly label: string;
  /** The same for the start of its unwind entry, or of its region of generated code. */
  readonly entryLabel: string;
  /** It is a runtime's own code. */
  readonly isMachinery?: boolean;
  /** For a language's frame, the native one that has given way to it. */
  readonly standsFor?: Location;
  /** Any functions inlined there, innermost first, and then the one that holds them. */
  frames(): SourceFrame[];
  /** `inlinedIn(frames())`, where there is a quicker way to that. */
  inlined?(): (string | null)[];
  /** The lines at which those functions start, or 0. Those of the innermost may be left out. */
  startLines(): number[];
}

/** A function that no symbol covers may still be described by DWARF. */
export function nameByDwarf(module: Module, offset: number): LocationName | null {
  if (!module.mayHaveDwarf) return null;
  const name = module.framesAt(offset).at(-1)?.function;
  return name ? { name, source: 'dwarf', file: module.names?.source.dwarfFile?.name } : null;
}

export function withoutPlace(name: string | null): SourceFrame[] {
  return [{ function: name, file: null, line: null }];
}

/** Each step from an address to its names. */
export interface Symbolization {
  module: string;
  path: string;
  moduleId: number;
  address: Hex | null;
  mapping: { start: Hex; end: Hex; offset: Hex } | null;
  segment: { offset: Hex; address: Hex; inferred: boolean } | null;
  /** Both are null where the segment is not known. */
  bias: Hex | null;
  elfAddress: Hex | null;
  function: string | null;
  nameSource: LocationName['source'] | null;
  nameFile: string | null;
  /** Other names of the same code: aliases, folded functions, or earlier lines of a perf map. */
  aliases: string[];
  /** The file that gave the lines and the inlined frames. */
  lineFile: string | null;
  frames: SourceFrame[];
}

export function explainNames(location: Location): Symbolization {
  const { module, address, placed, offset, named } = location;
  const frames = location.frames();
  const bias = placed?.segment ? biasOf(placed) : null;
  const binary = offset !== null && named?.source !== 'profile' ? module.names : null;
  const hasLines = frames.some(({ file }) => file !== null);
  const lineFile = named?.source === 'pclntab' ? named.file : binary?.source.dwarfFile?.name;
  return {
    module: module.name,
    path: module.path,
    moduleId: module.id,
    address: address === null ? null : hex(address),
    mapping: placed && {
      start: hex(placed.start),
      end: hex(placed.end),
      offset: hex(placed.offset),
    },
    segment: placed?.segment
      ? {
          offset: hex(placed.segment.offset),
          address: hex(placed.segment.address),
          inferred: placed.isInferred,
        }
      : null,
    bias: bias === null ? null : hex(bias),
    elfAddress: bias === null || address === null ? null : hex(address - bias),
    function: named?.name ?? null,
    nameSource: named?.source ?? null,
    nameFile: named?.file ?? null,
    aliases: named?.aliases ?? binary?.symbols.aliasesAt(offset ?? 0) ?? [],
    lineFile: (hasLines && lineFile) || null,
    frames,
  };
}
