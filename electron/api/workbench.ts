import { createWriteStream, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Binary } from '../engine/binary/binary.ts';
import { FileSource } from '../engine/binary/byte-source.ts';
import { ElfFile } from '../engine/binary/elf-file.ts';
import { CAPTURE_MAGIC, describeKind, ELF_MAGIC, hasMagic } from '../engine/binary/file-kind.ts';
import { CAPTURE_MODE } from '../engine/capture/file/writer.ts';
import { DEFAULT_FREQUENCY, DEFAULT_STACK_BYTES } from '../engine/capture/record/settings.ts';
import { UserError } from '../engine/support/errors.ts';
import { writeWholeFile } from '../engine/support/output-file.ts';
import { cacheFolder } from '../engine/support/paths.ts';
import type { FileSearch } from '../engine/symbols/file-search.ts';
import { CaptureSession } from './capture-session.ts';
import type { BinaryHandle, Request, Responses, Status } from './contract.ts';
import { Inspector } from './inspector.ts';
import { LiveRecording } from './live-recording.ts';
import { Tasks } from './tasks.ts';

function resolvePath(path: string): string {
  return resolve(path.startsWith('~/') ? join(homedir(), path.slice(2)) : path);
}

function kindOf(path: string, name = path): 'capture' | 'binary' {
  const source = new FileSource(path);
  try {
    if (hasMagic(source, CAPTURE_MAGIC)) return 'capture';
    if (hasMagic(source, ELF_MAGIC)) return 'binary';
    throw new UserError(
      `${name} is ${describeKind(source)}.`,
      'The workbench opens Unspool captures and ELF binaries.',
    );
  } finally {
    source.close();
  }
}

/** What is open: one capture, and any number of binaries. It outlives a reload of the page. */
export class Workbench {
  readonly tasks = new Tasks();
  private readonly search: FileSearch;
  private current: CaptureSession | null = null;
  private isStarting = false;
  private readonly files = new Map<string, { handle: BinaryHandle; binary: Binary }>();
  private readonly inspectors = new WeakMap<Binary, Inspector>();
  private filesOpened = 0;

  constructor(search: FileSearch) {
    this.search = search;
  }

  async openAtStart(files: string[], pid: number | undefined): Promise<void> {
    const captures = files.filter((path) => kindOf(path) === 'capture').length;
    if (captures + (pid === undefined ? 0 : 1) > 1) {
      throw new UserError(
        'The workbench shows one capture at a time.',
        'Name one, or one process.',
      );
    }
    for (const path of files) this.openFile(path);
    if (pid === undefined) return;
    const defaults = {
      frequency: DEFAULT_FREQUENCY,
      stackBytes: DEFAULT_STACK_BYTES,
      kernel: true,
    };
    await this.startRecording({ target: { pid }, ...defaults });
  }

  get session(): CaptureSession {
    if (this.current) return this.current;
    throw new UserError('No capture is open.', 'Attach to a process, or open a capture.');
  }

  status(): Status {
    if (this.current?.isOutdated) {
      const { capture, recording, savedAs } = this.current;
      this.show(capture.reader.path, recording).savedAs = savedAs;
    }
    return {
      capture: this.current?.status() ?? null,
      files: Array.from(this.files.values(), ({ handle }) => handle),
      tasks: this.tasks.list(),
    };
  }

  private show(path: string, recording: LiveRecording | null): CaptureSession {
    const session = new CaptureSession(path, this.search, this.tasks, recording);
    this.current?.close();
    return (this.current = session);
  }

  private requireIdle(): void {
    if (this.isStarting || this.current?.recording?.isRunning) {
      throw new UserError('A recording is under way.', 'Stop it first.');
    }
  }

  async startRecording({ target, ...settings }: Request<'startRecording'>): Promise<void> {
    this.requireIdle();
    const stamp = new Date().toISOString().replaceAll(':', '-');
    const output = join(cacheFolder('recordings'), `${stamp}.unspool`);
    this.isStarting = true;
    try {
      const recording = await LiveRecording.start({
        ...settings,
        output,
        target:
          'pid' in target
            ? target
            : {
                command: ['/bin/sh', '-c', target.shellCommand],
                stdio: 'ignore',
                terminate: target.terminate,
              },
      });
      this.show(output, recording);
    } finally {
      this.isStarting = false;
    }
  }

  async stopRecording(): Promise<void> {
    await this.current?.recording?.stop();
  }

  openFile(given: string, name = resolvePath(given)): BinaryHandle | null {
    const path = resolvePath(given);
    if (kindOf(path, name) === 'capture') {
      this.requireIdle();
      this.show(path, null);
      return null;
    }
    const binary = new Binary(ElfFile.open(path, name), this.search, path);
    const handle = { id: `file:${++this.filesOpened}`, name: basename(name), path: name };
    this.files.set(handle.id, { handle, binary });
    return handle;
  }

  /** A browser gives a dropped file's bytes and not its path. The copy lasts as long as it is open. */
  async openDropped(name: string, bytes: AsyncIterable<Uint8Array>): Promise<BinaryHandle | null> {
    const folder = mkdtempSync(join(cacheFolder('dropped'), 'drop-'));
    const path = join(folder, 'dropped');
    try {
      await pipeline(bytes, createWriteStream(path, { mode: CAPTURE_MODE }));
      return this.openFile(path, name);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  saveCapture({ path, replace }: Request<'saveCapture'>): Responses['saveCapture'] {
    this.requireIdle();
    const { session } = this;
    const destination = resolvePath(path);
    if (!replace && existsSync(destination)) return 'exists';
    writeWholeFile(destination, session.capture.reader.everyByte(), CAPTURE_MODE);
    session.savedAs = destination;
    return 'saved';
  }

  inspector(id: string): Inspector {
    const [owner, moduleId] = id.split(':').map(Number);
    const module =
      owner === this.current?.id ? this.current.capture.modules.all.at(moduleId) : null;
    const binary = module?.binary ?? this.files.get(id)?.binary;
    if (binary === undefined)
      throw new UserError('That binary is no longer open.', 'Open it again.');
    const inspector = this.inspectors.get(binary) ?? new Inspector(binary, this.tasks);
    this.inspectors.set(binary, inspector);
    return inspector;
  }

  /** Ends any recording. Returns where it is, if the user has not saved it. */
  async close(): Promise<string | undefined> {
    await this.stopRecording();
    for (const { id } of this.tasks.list()) this.tasks.cancel(id);
    const status = this.current?.status();
    this.current?.close();
    this.current = null;
    return status?.isUnsaved ? status.path : undefined;
  }
}
