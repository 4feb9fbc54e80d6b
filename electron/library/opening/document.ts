import type { Module } from '../../engine/process/modules/module.ts';
import { wantedByModule, type WantedFile } from '../../engine/process/modules/wanted-files.ts';
import type { FileFinder } from './file-finder.ts';
import { Input, type InputOptions, type Reading } from './input.ts';

export interface DocumentOptions extends InputOptions {
  /** What messages call it, if not its path. */
  name?: string;
}

interface ReadingView<View> {
  /** It stays in use until its successor is ready. */
  handOver?(fresh: View): Promise<void>;
  close(): void;
}

/**
 * An open capture, profile or URL. It is read afresh whenever a file arrives that names more of it,
 * so no cache of names can be stale. A `View` is whatever its user keeps about one reading.
 */
export class Document<View extends ReadingView<View>> {
  readonly finder: FileFinder;
  view: View;
  private readonly input: Input;
  private readonly createView: (reading: Reading) => View;
  private isClosed = false;

  private constructor(
    input: Input,
    finder: FileFinder,
    createView: (reading: Reading) => View,
    first: Reading,
  ) {
    this.input = input;
    this.finder = finder;
    this.createView = createView;
    this.view = createView(first);
  }

  static async open<View extends ReadingView<View>>(
    given: string,
    options: DocumentOptions,
    finder: FileFinder,
    createView: (reading: Reading) => View,
  ): Promise<Document<View>> {
    const input = await Input.fetch(given, options, finder.run, options.name);
    try {
      return new Document(input, finder, createView, await input.open(finder.search));
    } catch (error) {
      input.close();
      throw error;
    }
  }

  get name(): string {
    return this.input.file.name;
  }

  /** Of the file that is read, which may be a temporary copy. */
  get path(): string {
    return this.input.file.path;
  }

  /** It is one of the two runs that its file holds. */
  get isOneOfTwo(): boolean {
    return this.input.isOneOfTwo;
  }

  async reread(): Promise<void> {
    if (this.isClosed) return;
    const fresh = this.createView(await this.input.open(this.finder.search));
    try {
      if (!this.isClosed) await this.view.handOver?.(fresh);
    } finally {
      (this.isClosed ? fresh : this.view).close();
      if (!this.isClosed) this.view = fresh;
    }
  }

  /** Asks the servers for what these modules lack. True if something came, and it was read afresh. */
  async fetchMissing(modules: Module[]): Promise<boolean> {
    const wantsNames = this.input.options.symbolize !== 'none';
    const wanted = (): WantedFile[] =>
      modules.flatMap(wantedByModule).filter(({ kind }) => wantsNames || kind === 'executable');
    if (this.isClosed || !(await this.finder.fetchFiles(wanted))) return false;
    await this.reread();
    return true;
  }

  close(): void {
    this.isClosed = true;
    this.view.close();
    this.input.close();
  }
}
