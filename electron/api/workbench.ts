import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { Binary } from '../engine/binary/binary.ts';
import { ElfFile } from '../engine/binary/elf-file.ts';
import { ELF_MAGIC, hasMagic } from '../engine/binary/file-kind.ts';
import { holdsEvidence } from '../engine/capture/open-capture.ts';
import { DEFAULT_FREQUENCY, DEFAULT_STACK_BYTES } from '../engine/capture/record/settings.ts';
import { UserError } from '../engine/support/errors.ts';
import { cacheFolder } from '../engine/support/paths.ts';
import type { FileSearch } from '../engine/symbols/file-search.ts';
import type { CaptureSession } from './capture-session.ts';
import type { BinaryHandle, Request, Responses, Status } from './contract.ts';
import { DroppedFiles } from './dropped-files.ts';
import { InputFile } from './input-file.ts';
import { Input } from './input.ts';
import { Inspector } from './inspector.ts';
import { moduleFor } from './late-files.ts';
import { LiveRecording } from './live-recording.ts';
import { OpenDocument } from './open-document.ts';
import { Debuginfod } from './remote/debuginfod.ts';
import { isUrl } from './remote/http.ts';
import type { Session } from './session.ts';
import { Tasks } from './tasks.ts';
import { Verifier } from './verifier.ts';

function resolvePath(path: string): string {
  if (isUrl(path)) return path;
  return resolve(path.startsWith('~/') ? join(homedir(), path.slice(2)) : path);
}

function isBinary(path: string, name = path): boolean {
  if (isUrl(path)) return false;
  return new InputFile(path, name).reading(
    (file) => hasMagic(file, ELF_MAGIC) && !holdsEvidence(file),
  );
}

/** What is open: one capture or profile, and any number of binaries. It outlives a reload of the page. */
export class Workbench {
  readonly tasks = new Tasks();
  readonly search: FileSearch;
  readonly debuginfod: Debuginfod;
  readonly verifier: Verifier;
  private current: OpenDocument | null = null;
  private isStarting = false;
  private readonly files = new Map<string, { handle: BinaryHandle; binary: Binary }>();
  private readonly inspectors = new WeakMap<Binary, Inspector>();
  private filesOpened = 0;
  private readonly dropped = new DroppedFiles();

  constructor(search: FileSearch) {
    this.search = search;
    this.debuginfod = new Debuginfod(search, this.tasks.runner);
    this.verifier = new Verifier(search, this.tasks);
  }

  async openAtStart(files: string[], pid: number | undefined): Promise<void> {
    const binaries = files.filter((path) => isBinary(path));
    const profiles = files.filter((path) => !binaries.includes(path));
    if (profiles.length + (pid === undefined ? 0 : 1) > 1) {
      throw new UserError(
        'The workbench shows one capture at a time.',
        'Name one, or one process.',
      );
    }
    for (const path of [...profiles, ...binaries]) await this.openFile(path);
    if (pid === undefined) return;
    const defaults = {
      frequency: DEFAULT_FREQUENCY,
      stackBytes: DEFAULT_STACK_BYTES,
      kernel: true,
    };
    await this.startRecording({ target: { pid }, ...defaults });
  }

  private get document(): OpenDocument {
    if (this.current) return this.current;
    throw new UserError('No capture is open.', 'Attach to a process, or open a capture.');
  }

  get session(): Session {
    return this.document.session;
  }

  get captureSession(): CaptureSession {
    return this.document.captureSession;
  }

  status(): Status {
    return {
      capture: this.current?.status() ?? null,
      files: Array.from(this.files.values(), ({ handle }) => handle),
      tasks: this.tasks.list(),
    };
  }

  private async show(given: string, name: string, recording: LiveRecording | null): Promise<void> {
    const input = await Input.fetch(given, {}, this.tasks.runner, name);
    const document = await OpenDocument.open(input, this, recording);
    if (recording === null && this.isRecording) document.close();
    if (recording === null) this.requireIdle();
    this.current?.close();
    this.current = document;
  }

  private get isRecording(): boolean {
    return this.isStarting || this.current?.recording?.isRunning === true;
  }

  private requireIdle(): void {
    if (this.isRecording) throw new UserError('A recording is under way.', 'Stop it first.');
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
      await this.show(output, output, recording);
    } finally {
      this.isStarting = false;
    }
  }

  async stopRecording(): Promise<void> {
    await this.current?.recording?.stop();
  }

  /** Null unless it is a binary to inspect. One that the open profile lacks goes to name that. */
  async openFile(given: string, name = resolvePath(given)): Promise<BinaryHandle | null> {
    const path = resolvePath(given);
    if (!isBinary(path, name)) {
      this.requireIdle();
      await this.show(path, name, null);
      return null;
    }
    const elf = ElfFile.open(path, name);
    let isWanted = true;
    try {
      const module = moduleFor(elf, this.current?.session.modules ?? []);
      isWanted = module !== undefined && (elf.isDebugOnly || module.binary === null);
      if (module && (isWanted || module.names?.source.dwarfFile === undefined)) {
        this.search.addFile(path);
        await this.current?.update();
      } else if (elf.isDebugOnly) {
        this.current?.notes.add(
          `${name} names nothing in this profile: its build id, ${elf.buildId ?? 'which is absent'}, is that of no module.`,
        );
      }
    } finally {
      if (isWanted) elf.close();
    }
    if (isWanted) return null;
    const binary = await this.debuginfod.complete(new Binary(elf, this.search, path));
    const handle = { id: `file:${++this.filesOpened}`, name: basename(name), path: name };
    this.files.set(handle.id, { handle, binary });
    return handle;
  }

  openDropped(name: string, bytes: AsyncIterable<Uint8Array>): Promise<BinaryHandle | null> {
    return this.dropped.open(name, bytes, (path) => this.openFile(path, name));
  }

  /** Runs `write` on the open document, unless that would replace a file unasked. */
  async save(
    { path, replace }: Request<'saveCapture'>,
    write: (document: OpenDocument, destination: string) => void | Promise<void>,
  ): Promise<Responses['saveCapture']> {
    this.requireIdle();
    const { document } = this;
    const destination = resolvePath(path);
    if (!replace && existsSync(destination)) return 'exists';
    await write(document, destination);
    return 'saved';
  }

  inspector(id: string): Inspector {
    const [owner, moduleId] = id.split(':').map(Number);
    const session = this.current?.session;
    const module = owner === session?.id ? session.modules.at(moduleId) : null;
    const binary = module?.binary ?? this.files.get(id)?.binary ?? this.verifier.binary(id);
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
    await this.verifier.close();
    const status = this.current?.status();
    this.current?.close();
    this.current = null;
    for (const { binary } of this.files.values()) binary.close();
    this.dropped.close();
    return status?.isUnsaved ? status.path : undefined;
  }
}
