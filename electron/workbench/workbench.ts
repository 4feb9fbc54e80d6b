import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { BinaryHandle, Request, Responses, Status } from '../contract/contract.ts';
import type { Binary } from '../engine/binary/binary.ts';
import type { Module } from '../engine/process/modules/module.ts';
import type { RunName } from '../engine/profile/import/parsed-profile.ts';
import { BoxPaths } from '../engine/profile/views/box-paths.ts';
import type { LaterNames } from '../engine/profile/views/renamings.ts';
import { UserError } from '../engine/support/errors.ts';
import { refusePipe } from '../engine/support/output-file.ts';
import { setSurface } from '../engine/support/surface.ts';
import type { SearchOptions } from '../library/opening/file-finder.ts';
import { isUrl } from '../library/remote/endpoint.ts';
import { Arrivals } from './arrivals.ts';
import { Calls } from './calls.ts';
import type { CaptureSession } from './capture-session.ts';
import { DroppedFiles } from './dropped-files.ts';
import { isBinary, resolvePath } from './given-paths.ts';
import { Inspector } from './inspector.ts';
import { processOfPerfMap } from './late-files.ts';
import { OpenBinaries } from './open-binaries.ts';
import { OpenDocument } from './open-document.ts';
import { discardRecording, isUnsavedRecording, requireDiscardable } from './recordings.ts';
import { Offered, Rights } from './rights.ts';
import { RunStarter } from './run-starter.ts';
import { commandOf, describeRepeat, type Run } from './run.ts';
import type { Session } from './session.ts';
import { SettingsFile } from './settings-file.ts';
import { Slot } from './slot.ts';
import { Tasks } from './tasks.ts';
import { Verifier } from './verifier.ts';

const noCapture = (): UserError =>
  new UserError('No capture is open.', 'Attach to a process, or open a capture.');

/** What is open: one capture or profile, another as its baseline, and any number of binaries. It outlives a reload of the page. */
export class Workbench {
  readonly tasks = new Tasks();
  readonly calls = new Calls();
  readonly rights = new Rights();
  readonly settings = new SettingsFile();
  readonly binaries = new OpenBinaries(this.calls, this.tasks);
  readonly verifier: Verifier;
  private readonly laterNames: LaterNames = (name) => [
    ...new Set(this.documents.flatMap(({ renamings }) => renamings.laterNames(name))),
  ];
  boxes = new BoxPaths(this.laterNames);
  private viewKey = randomUUID();
  private readonly current = new Slot();
  private readonly baseline = new Slot();
  /** Record again or a file of two runs made it the baseline, so it goes when the user turns to something else. */
  private unchosenBaseline: OpenDocument | null = null;
  readonly runs = new RunStarter(this.settings, this.rights, {
    current: () => this.current.document,
    read: (run) => this.read(run.path, run.path, run),
    show: (document) => this.show(document),
    showRepeat: (document) => this.showRepeat(document),
    openFile: (path) => this.openFile(path),
  });
  private lastWritten: string | null = null;
  private readonly arrivals: Arrivals;
  private readonly inspectors = new WeakMap<Binary, Inspector>();
  private readonly dropped = new DroppedFiles();

  constructor(search: SearchOptions = {}) {
    setSurface('window');
    this.arrivals = new Arrivals(search, this.tasks.runner, this.binaries);
    this.verifier = new Verifier(this.arrivals.newFinder().search, this.tasks);
  }

  /** Of two profiles, or a profile and a process, the first is the baseline. */
  async openAtStart(files: string[], pid: number | undefined): Promise<void> {
    const binaries = files.filter((path) => isBinary(path) || processOfPerfMap(path) !== undefined);
    const profiles = files.filter((path) => !binaries.includes(path));
    const runs = profiles.length + (pid === undefined ? 0 : 1);
    if (runs > 2) {
      throw new UserError(
        'The workbench shows one capture at a time, and one more as its baseline.',
        'Name at most two, or one and a process.',
      );
    }
    const baselines = profiles.splice(0, runs - 1);
    for (const path of baselines) await this.openBaseline(path);
    for (const path of profiles) await this.openFile(path);
    // The later file held two runs, but the baseline that was named wins.
    if (this.unchosenBaseline) for (const path of baselines) await this.openBaseline(path);
    for (const path of binaries) await this.openFile(path);
    if (pid === undefined) return;
    try {
      await this.runs.attach(pid);
    } catch (error) {
      if (!(error instanceof Offered)) throw error;
    }
  }

  private get documents(): OpenDocument[] {
    return [this.current, this.baseline].flatMap(({ document }) => document ?? []);
  }

  get document(): OpenDocument {
    if (this.current.document) return this.current.document;
    throw noCapture();
  }

  get session(): Session {
    return this.document.session;
  }

  get captureSession(): CaptureSession {
    return this.document.captureSession;
  }

  get baselineSession(): Session {
    if (this.baseline.document) return this.baseline.document.session;
    throw new UserError('There is no baseline.', 'Open the profile of the earlier run as one.');
  }

  status(): Status {
    const capture = this.current.document?.status() ?? null;
    const { lastPlan } = this.runs;
    return {
      capture,
      baseline: this.baseline.document?.status() ?? null,
      settingsWarning: this.settings.warning,
      files: this.binaries.handles,
      tasks: this.tasks.list(),
      rights: this.rights.status,
      viewKey: this.viewKey,
      namesRevision: this.binaries.renamed + (this.current.document?.session.id ?? 0),
      again: lastPlan ? describeRepeat(lastPlan) : null,
      isAgainAlike:
        lastPlan !== undefined &&
        commandOf(lastPlan) === capture?.command &&
        (lastPlan.isSnapshot ?? false) === capture.isSnapshot,
      lastWritten: this.lastWritten,
    };
  }

  private async read(
    path: string,
    name: string,
    run: Run | null,
    ofTwo: RunName = 'after',
  ): Promise<OpenDocument> {
    const { tasks, calls, laterNames } = this;
    const finder = this.arrivals.newFinder();
    const document = await OpenDocument.open(
      path,
      name,
      finder,
      { tasks, calls, laterNames },
      run,
      ofTwo,
    );
    this.remember(path, name);
    return document;
  }

  /** A URL may hold a password, and a file that a browser sent has no lasting path. */
  private remember(path: string, name = path): void {
    if (path === name && !isUrl(path) && !isUnsavedRecording(path)) this.settings.addRecent(path);
  }

  /** A run that follows a baseline which waits for it is part of the same work. */
  private show(document: OpenDocument | null, ticket?: number): void {
    const isUnrelated = this.current.document !== null || this.baseline.document === null;
    this.current.fill(document, ticket);
    if (this.unchosenBaseline && this.baseline.document === this.unchosenBaseline)
      this.closeBaseline();
    if (isUnrelated) [this.viewKey, this.boxes] = [randomUUID(), new BoxPaths(this.laterNames)];
  }

  /** The earlier run of a file that holds two is the baseline for as long as the later is shown. */
  private showWithEarlier(
    later: OpenDocument,
    earlier: OpenDocument | undefined,
    ticket: number,
  ): void {
    try {
      this.show(later, ticket);
    } catch (error) {
      earlier?.close();
      throw error;
    }
    if (earlier) this.baseline.fill((this.unchosenBaseline = earlier));
  }

  /** The open run becomes the baseline, unless it failed and there is a sound one. The view stays. */
  private showRepeat(document: OpenDocument): void {
    const [earlier, baseline] = [this.current.document, this.baseline.document];
    if (earlier && !(earlier.run?.hasFailed && baseline)) this.current.swapWith(this.baseline);
    if (baseline !== this.baseline.document) this.unchosenBaseline = this.baseline.document;
    this.current.fill(document);
  }

  /** Null unless it is a binary to inspect. One that something open lacks, or a perf map, goes to name that. */
  async openFile(given: string, name = resolvePath(given)): Promise<BinaryHandle | null> {
    const path = resolvePath(given);
    const mapped = isUrl(path) ? undefined : processOfPerfMap(name);
    if (mapped !== undefined) {
      await this.arrivals.takePerfMap(path, name, mapped, this.documents);
      return null;
    }
    if (isBinary(path, name)) {
      const handle = await this.arrivals.takeElf(path, name, this.documents);
      if (handle) this.remember(path, name);
      return handle;
    }
    this.runs.requireIdle();
    const ticket = this.current.takeTicket();
    const document = await this.read(path, name, null);
    let earlier: OpenDocument | undefined;
    try {
      // The path may be a pipe, which the document has a copy of.
      if (document.isOneOfTwo) earlier = await this.read(document.path, name, null, 'before');
      this.runs.requireIdle();
    } catch (error) {
      for (const each of [document, earlier]) each?.close();
      throw error;
    }
    this.showWithEarlier(document, earlier, ticket);
    // The page will ask for it only once it has laid out its panes.
    if (document.capture) document.session.profile('auto');
    return null;
  }

  openDropped(
    name: string,
    bytes: AsyncIterable<Uint8Array>,
    isBaseline = false,
  ): Promise<BinaryHandle | null> {
    return this.calls.answer(() =>
      this.dropped.open(name, bytes, (path) =>
        isBaseline ? this.openBaseline(path, name).then(() => null) : this.openFile(path, name),
      ),
    );
  }

  async openBaseline(given: string, name = resolvePath(given)): Promise<void> {
    const ticket = this.baseline.takeTicket();
    this.baseline.fill(await this.read(resolvePath(given), name, null, 'before'), ticket);
  }

  /** With no baseline yet, the open profile becomes it, and the next one is set against it. */
  swapBaseline(): void {
    this.runs.requireIdle();
    if (this.current.document === null) throw noCapture();
    this.current.swapWith(this.baseline);
  }

  closeBaseline(): void {
    this.baseline.fill(null);
  }

  closeCapture(): void {
    this.runs.requireIdle();
    this.show(null);
  }

  discardRecording(path: string): void {
    requireDiscardable(path);
    if (this.current.document?.path === path) this.closeCapture();
    if (this.baseline.document?.path === path) this.closeBaseline();
    discardRecording(path);
  }

  saveCapture(request: Request<'saveCapture'>): Promise<Responses['saveCapture']> {
    return this.save(request, async (document, path) => {
      await document.saveAs(path);
      this.remember(path);
    });
  }

  /** Runs `write` on the open document, unless that would replace a file unasked. */
  async save(
    { path, replace }: Request<'saveCapture'>,
    write: (document: OpenDocument, destination: string) => void | Promise<void>,
  ): Promise<Responses['saveCapture']> {
    this.runs.requireIdle();
    const { document } = this;
    const destination = resolvePath(path);
    refusePipe(destination);
    if (!replace && existsSync(destination)) return 'exists';
    await write(document, destination);
    this.lastWritten = destination;
    return 'saved';
  }

  /** Undefined unless the binary is one of the open profile's. */
  moduleOf(binaryId: string): Module | undefined {
    return this.current.document?.moduleOf(binaryId);
  }

  inspector(id: string): Inspector {
    const module = this.moduleOf(id);
    const binary = module?.binary ?? this.binaries.binary(id) ?? this.verifier.binary(id);
    if (binary === undefined)
      throw new UserError('That binary is no longer open.', 'Open it again.');
    const inspector = this.inspectors.get(binary) ?? new Inspector(binary, this.tasks);
    this.inspectors.set(binary, inspector);
    return inspector;
  }

  /** Ends any recording. Returns where it is, if the user has not saved it. */
  async close(): Promise<string | undefined> {
    this.rights.close();
    await this.runs.stop();
    const status = this.current.document?.status();
    for (const slot of [this.current, this.baseline]) slot.fill(null);
    for (const { id } of this.binaries.all) this.binaries.close(id);
    this.tasks.cancelAll();
    await this.verifier.close();
    this.dropped.close();
    return status?.isUnsaved ? status.path : undefined;
  }
}
