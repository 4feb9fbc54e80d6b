import { basename } from 'node:path';
import type { CaptureStatus } from '../contract/contract.ts';
import type { Capture } from '../engine/process/capture.ts';
import { CAPTURE_MODE } from '../engine/process/file/writer.ts';
import type { Module } from '../engine/process/modules/module.ts';
import { bundleCapture } from '../engine/profile/bundle/bundle.ts';
import { exportProfile, unnamedFor, type ExportFormat } from '../engine/profile/export/formats.ts';
import { onlyStacks } from '../engine/profile/import/imported-profile.ts';
import type { RunName } from '../engine/profile/import/parsed-profile.ts';
import { Renamings } from '../engine/profile/views/renamings.ts';
import { Replay } from '../engine/replay/replay.ts';
import { attempt, describeFailure } from '../engine/support/errors.ts';
import {
  refuseToOverwrite,
  writeWholeFile,
  writingWholeFile,
} from '../engine/support/output-file.ts';
import { Document } from '../library/opening/document.ts';
import type { FileFinder } from '../library/opening/file-finder.ts';
import { CaptureSession } from './capture-session.ts';
import { ImportedSession } from './imported-session.ts';
import { ModuleHandles } from './module-handles.ts';
import { claimRecording } from './recording-claims.ts';
import { discardRecording, isUnsavedRecording, listFiles } from './recordings.ts';
import type { Run } from './run.ts';
import type { Session, SessionHost, View } from './session.ts';

export type DocumentHost = Omit<SessionHost, 'handles' | 'renamings'>;

let nextInputId = 1;

/** The open capture or profile, as the page sees it: it answers at once, and fetches meanwhile. */
export class OpenDocument {
  readonly run: Run | null;
  private savedAs: string | null = null;
  private readonly notes = new Set<string>();
  private readonly document: Document<Session>;
  private readonly host: SessionHost;
  private readonly isInCache: boolean;
  private readonly release: (() => void) | undefined;
  private updates = Promise.resolve();
  private updatedSession = 0;
  private hasGivenFiles = false;

  private constructor(document: Document<Session>, host: SessionHost, run: Run | null) {
    this.document = document;
    this.host = host;
    this.run = run;
    this.isInCache = isUnsavedRecording(document.path);
    if (this.isInCache) this.release = run?.release ?? attempt(() => claimRecording(document.path));
  }

  static async open(
    path: string,
    name: string,
    finder: FileFinder,
    shared: DocumentHost,
    run: Run | null,
    ofTwo: RunName,
  ): Promise<OpenDocument> {
    const handles = new ModuleHandles(nextInputId++);
    const host = { ...shared, handles, renamings: new Renamings() };
    const document = await Document.open<Session>(path, { name, run: ofTwo }, finder, (reading) =>
      reading instanceof Replay
        ? new CaptureSession(reading, host, run?.recording ?? null)
        : new ImportedSession(reading, host),
    );
    return new OpenDocument(document, host, run);
  }

  /** Its own, so that a file which is given for it is not tried on later ones. */
  get finder(): FileFinder {
    return this.document.finder;
  }

  get renamings(): Renamings {
    return this.host.renamings;
  }

  moduleOf(binaryId: string): Module | undefined {
    return this.host.handles.moduleOf(this.session.modules, binaryId);
  }

  get session(): Session {
    return this.document.view;
  }

  get path(): string {
    return this.document.path;
  }

  /** It is one of the two runs that its file holds. */
  get isOneOfTwo(): boolean {
    return this.document.isOneOfTwo;
  }

  /** One update waits for another. */
  private update(change: () => Promise<unknown>): Promise<void> {
    const holdingOpen = (): Promise<unknown> => this.host.calls.answer(change);
    return (this.updates = this.updates.then(holdingOpen).then(
      () => undefined,
      (error: unknown) =>
        void this.notes.add(`New names cannot be shown. ${describeFailure(error)}`),
    ));
  }

  giveFile(path: string): Promise<void> {
    this.hasGivenFiles = true;
    this.finder.search.addFile(path);
    return this.reread();
  }

  private reread(): Promise<void> {
    return this.update(() => this.document.reread());
  }

  /** Once all stacks are in, it is known which files are worth asking for. */
  private updateOnce(): void {
    const { session } = this;
    const modules = this.updatedSession === session.id ? undefined : session.neededModules;
    if (modules === undefined) return;
    this.updatedSession = session.id;
    if (session instanceof CaptureSession && session.isOutdated) void this.reread();
    else void this.update(() => this.document.fetchMissing(modules));
  }

  get capture(): Capture | undefined {
    return this.session instanceof CaptureSession ? this.session.capture : undefined;
  }

  get captureSession(): CaptureSession {
    if (this.session instanceof CaptureSession) return this.session;
    throw onlyStacks(this.document.name);
  }

  /** The names that dropped files have given are kept too, which takes a bundle. So does a folder. */
  async saveAs(path: string): Promise<void> {
    const { capture } = this.captureSession;
    const bytes = this.hasGivenFiles ? undefined : capture.reader.everyByte();
    if (bytes) writeWholeFile(path, bytes, CAPTURE_MODE);
    else await this.host.tasks.run('Bundling', bundleCapture(capture, path));
    this.savedAs = path;
  }

  async exportTo(path: string, format: ExportFormat | 'capture', view: View): Promise<void> {
    refuseToOverwrite(this.path, path);
    if (format === 'capture') {
      return this.host.tasks.run('Bundling', bundleCapture(this.captureSession.capture, path));
    }
    const { isUnsaved, command, path: known } = this.status();
    const tree = await this.session.exportTree(view, unnamedFor(format));
    const { tasks } = this.host;
    const name = isUnsaved ? command : basename(known);
    const pieces = await tasks.runner('Exporting', (job) => exportProfile(tree, format, name, job));
    await tasks.run('Writing', writingWholeFile(path, pieces));
  }

  status(): CaptureStatus {
    this.updateOnce();
    const { savedAs, notes } = this;
    const status = this.session.status();
    return {
      ...status,
      inputId: this.host.handles.inputId,
      run: this.run?.status() ?? null,
      path: savedAs ?? this.document.name,
      isUnsaved: this.isInCache && savedAs === null,
      warnings: [...notes, ...this.document.finder.warnings, ...status.warnings],
    };
  }

  /** A recording leaves the cache only if its saved copy is still there. */
  close(): void {
    this.document.close();
    const { savedAs, path } = this;
    const isCopied =
      savedAs !== null && !isUnsavedRecording(savedAs) && listFiles([savedAs]).length > 0;
    this.release?.();
    if (this.isInCache && isCopied) attempt(() => discardRecording(path));
  }
}
