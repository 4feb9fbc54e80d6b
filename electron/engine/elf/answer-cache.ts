/** Answers about one binary that are kept on disk from one run to the next. */
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import manifest from '../../../package.json' with { type: 'json' };
import { FileSource } from '../bytes/byte-source.ts';
import { readChecked, writeChecked } from '../support/checked-entries.ts';
import { attempt, OutOfDescriptors } from '../support/errors.ts';
import type { CachedAnswers } from '../support/kept-records.ts';
import { nativeFile } from '../support/paths.ts';
import type { ElfFile } from './elf-file.ts';

/** A second change within one tick of a file system's clock leaves the file's times as they were. */
const TICK_MS = { fine: 20, wholeSeconds: 2000 };

export type { CachedAnswers };

/** `others` are the files that the answers rest on, besides the binary. */
export type OpenCache = (
  kind: string,
  ...others: (ElfFile | undefined)[]
) => CachedAnswers | undefined;

let build: string | undefined;

/** Two builds of one version of Unspool may differ too. */
export function thisBuild(): string {
  return (build ??= [fileURLToPath(import.meta.url), nativeFile('unspool.node')]
    .map((path) => attempt(() => statSync(path)))
    .reduce((text, file) => `${text} ${file?.size}:${file?.ctimeMs}`, manifest.version));
}

/** A build id is not enough, as it survives stripping and patching. */
export function versionOf(elf: ElfFile): string | undefined {
  if (!(elf.source instanceof FileSource)) return undefined;
  const { dev, ino, size, ctimeNs, mtimeNs } = elf.source.opened;
  const part = `${elf.source.start}+${elf.source.size}`;
  // Devices may be renumbered at boot, so they count only for want of an id.
  return `${elf.buildId ?? elf.goBuildId ?? dev}:${ino}:${size}:${part}:${ctimeNs}:${mtimeNs}`;
}

function hasSettled({ opened }: FileSource): boolean {
  const tick = opened.ctimeNs % 1_000_000_000n === 0n ? TICK_MS.wholeSeconds : TICK_MS.fine;
  return Date.now() - Number(opened.ctimeMs) > tick;
}

function isUnchanged(source: FileSource): boolean {
  return source.status()?.ctimeNs === source.opened.ctimeNs;
}

/** The cache is not worth an error of its own, even the one that `attempt` lets through. */
function ifDescriptorsAllow<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof OutOfDescriptors) return undefined;
    throw error;
  }
}

const unsaved = new Set<AnswerCache>();
let savesAtExit = false;

export class AnswerCache {
  private readonly elf: ElfFile;
  private readonly isSound: () => boolean;
  private readonly writers = new Map<string, () => void>();

  /** Nothing is saved unless `isSound`, so no answer from the cache hides a warning. */
  constructor(elf: ElfFile, isSound: () => boolean) {
    this.elf = elf;
    this.isSound = isSound;
  }

  /**
   * `others` are the files that the answers rest on, besides the binary. Undefined where no entry
   * is kept: for a binary that is small, has no build id, or is no file of its own.
   */
  open(
    kind: string,
    others: (ElfFile | undefined)[],
    fewestBytes: number,
  ): CachedAnswers | undefined {
    const files = [...new Set([this.elf, ...others])].filter((file) => file !== undefined);
    const sources = files.map(({ source }) => source);
    if (!sources.every((source) => source instanceof FileSource)) return undefined;
    if (sources.reduce((sum, { size }) => sum + size, 0) < fewestBytes) return undefined;
    const id = this.elf.buildId ?? this.elf.goBuildId?.replace(/\W/g, '');
    if (!id || !sources.every(hasSettled)) return undefined;
    // What has become stale keeps its name, and so is replaced.
    const name = [id.slice(0, 40), ...sources.map(({ opened }) => opened.ino), kind].join('-');
    const key = [kind, thisBuild(), ...files.map(versionOf)].join(' ');
    return {
      saved: ifDescriptorsAllow(() => readChecked(name, key)),
      saveLater: (produce) => {
        this.writers.set(name, () => {
          const body = sources.every(isUnchanged) ? attempt(produce) : undefined;
          if (body && this.isSound()) writeChecked(name, key, body);
        });
        unsaved.add(this);
        if (!savesAtExit) process.once('exit', () => unsaved.forEach((cache) => cache.save()));
        savesAtExit = true;
      },
    };
  }

  save(): void {
    unsaved.delete(this);
    for (const write of this.writers.values()) ifDescriptorsAllow(write);
    this.writers.clear();
  }
}
