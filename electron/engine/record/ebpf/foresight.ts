/** The tables that a held command will need, made before the recording's clock starts. */
import { readlinkSync } from 'node:fs';
import { Binary } from '../../binary/binary.ts';
import type { ElfFile } from '../../elf/elf-file.ts';
import type { LabelPlan } from '../../runtimes/labels/plan.ts';
import { userEnvironment } from '../../support/environment.ts';
import { attempt } from '../../support/errors.ts';
import type { Work } from '../../support/work.ts';
import { FileSearch } from '../../symbols/search/file-search.ts';
import type { Target } from '../sampling/target.ts';
import { loaderCommand } from './access.ts';
import { BinaryParts } from './binary-parts.ts';
import { launchedFiles, openElf } from './launched-files.ts';
import { entryForCommand, readParts, type Parts } from './table-cache.ts';

/** A program with very much code is not kept waiting for all its tables. */
export const LONGEST_PREPARATION_MS = 2000;
const MOST_REMEMBERED = 256;

export class Foresight {
  /** Numbered from 1. */
  readonly binaries: BinaryParts[] = [];
  /** The program's, if it holds wherever the program is mapped. */
  plan: LabelPlan | undefined;
  private readonly entry: string;
  private readonly files: ElfFile[];
  private readonly program: ElfFile | undefined;
  /** What its last run came to by way of a wrapper, a child or `dlopen`, which no file foretells. */
  private readonly remembered: string[];

  constructor({ pid, command }: Target) {
    // A refusal should not have to wait for the tables.
    loaderCommand();
    const cwd = attempt(() => readlinkSync(`/proc/${pid}/cwd`)) ?? '.';
    this.entry = entryForCommand(command, cwd);
    const paths = readParts(this.entry).get(0);
    this.remembered = paths?.length ? Buffer.from(paths).toString().split('\0') : [];
    const files = (this.files = launchedFiles(command[0], { cwd, env: userEnvironment() }));
    this.program = files.at(0);
    for (const elf of this.remembered.flatMap((path) => openElf(path) ?? [])) {
      if (files.some(({ name }) => name === elf.name)) elf.close();
      else files.push(elf);
    }
  }

  *prepare(budgetBytes: number): Work<void> {
    const deadline = performance.now() + LONGEST_PREPARATION_MS;
    const search = new FileSearch();
    for (const [index, elf] of this.files.entries()) {
      this.binaries.push(new BinaryParts(index + 1, new Binary(elf, search)));
      yield 0;
    }
    const plan = this.binaries.find(({ binary }) => binary.elf === this.program)?.plan;
    const places = [plan?.go?.g, plan?.native];
    this.plan = places.some((at) => typeof at === 'object' && 'slot' in at) ? undefined : plan;

    let room = budgetBytes / 2;
    for (const known of this.binaries.toSorted((a, b) => a.codeParts.length - b.codeParts.length)) {
      for (const part of known.codeParts) {
        if (room <= 0 || performance.now() > deadline) return;
        room -= yield* known.prepare(part, deadline);
      }
    }
  }

  /** The cache's entry for the next run, given all that this one knew. */
  lessons(all: BinaryParts[]): [entry: string, Parts][] {
    const paths = all
      .filter(
        ({ isMapped, wasLacked, binary }) =>
          isMapped && (wasLacked || this.remembered.includes(binary.path)),
      )
      .map(({ binary }) => binary.path)
      .filter((path) => path.startsWith('/'));
    const text = [...new Set(paths)].slice(0, MOST_REMEMBERED).join('\0');
    return text === this.remembered.join('\0')
      ? []
      : [[this.entry, new Map([[0, Buffer.from(text)]])]];
  }

  close(): void {
    for (const { binary } of this.binaries) binary.close();
    for (const elf of this.files.slice(this.binaries.length)) elf.close();
  }
}
