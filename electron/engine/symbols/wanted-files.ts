/** The files that would give a module names or tables, and are not on this machine. */
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Binary } from '../binary/binary.ts';
import { Cursor } from '../binary/cursor.ts';
import { FileModule, type Module } from '../capture/module.ts';
import { ForeignModule } from '../profile/import/foreign-module.ts';
import { attempt } from '../support/errors.ts';
import { hexBytes } from '../support/text.ts';
import { buildIdPaths } from './debug-file.ts';

export interface WantedFile {
  buildId: string;
  kind: 'executable' | 'debuginfo';
  /** The binary's, for messages. */
  name: string;
}

export function buildIdOf(module: Module): string | null {
  if (module instanceof ForeignModule) return module.buildId;
  return module instanceof FileModule ? (module.image?.buildId ?? null) : null;
}

export function elfTypeOf(module: Module): string {
  const noted = module instanceof ForeignModule ? module.elfType : undefined;
  const recorded = module instanceof FileModule ? module.image?.elfType : undefined;
  return noted ?? recorded ?? module.names?.elf.header.type ?? '';
}

/** The build id of the file into which dwz moved part of the DWARF, if that file is not here. */
function missingSupplement({ source, search }: Binary): string | undefined {
  const owner = source.dwarfFile;
  const link = owner?.section('.gnu_debugaltlink');
  if (owner === undefined || link === undefined) return undefined;
  const cursor = Cursor.upTo(owner.sectionSource(link), 0, 4096);
  const path = resolve(dirname(owner.name), cursor.string());
  const buildId = hexBytes(cursor.rest(), '');
  const places = [...search.atPath(path), ...buildIdPaths(buildId, search)];
  return places.some((place) => existsSync(place)) ? undefined : buildId;
}

export function wantedByBinary(binary: Binary, name: string): WantedFile[] {
  const { elf, source, tables } = binary;
  const hasLines = source.dwarfFile !== undefined || (!elf.isDebugOnly && tables.go !== undefined);
  const buildId = hasLines ? attempt(() => missingSupplement(binary)) : elf.buildId;
  return buildId ? [{ buildId, kind: 'debuginfo', name }] : [];
}

export function wantedByModule(module: Module): WantedFile[] {
  const { name, binary, names } = module;
  const buildId = buildIdOf(module);
  if (buildId === null) return [];
  const debug: WantedFile[] = names
    ? wantedByBinary(names, name)
    : [{ buildId, kind: 'debuginfo', name }];
  return binary ? debug : [{ buildId, kind: 'executable', name }, ...debug];
}
