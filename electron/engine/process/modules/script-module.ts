import type { FunctionSymbol } from '../../symbols/module-symbols.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import { Module } from './module.ts';

/** Code of a language that a runtime runs. It has no addresses: its offsets number the places that stacks have met. */
export class ScriptModule extends Module {
  override readonly mark: string;
  /** Each gives the script as some process held it. */
  readonly texts = new Set<() => string | undefined>();
  private readonly recordedAt: number | undefined;
  private readonly files: ReadonlyMap<string, string | undefined>;
  private readonly places: SourceFrame[][] = [];
  private readonly offsets = new Map<string, number>();

  constructor(
    id: number,
    path: string,
    mark: string,
    recordedAt: number | undefined,
    files: ReadonlyMap<string, string | undefined>,
  ) {
    super(id, 'script', path);
    [this.mark, this.recordedAt] = [mark, recordedAt];
    this.files = files;
    this.texts.add(() => files.get(path));
  }

  /** Places that differ in `variant` are kept apart. */
  offsetOf(frames: SourceFrame[], variant: number): number {
    const key = variant + JSON.stringify(frames);
    const offset = this.offsets.get(key) ?? this.places.push(frames) - 1;
    this.offsets.set(key, offset);
    return offset;
  }

  override get builtAt(): number | undefined {
    // The recorder found that it had changed already.
    return this.files.has(this.path) ? 0 : this.recordedAt;
  }

  override symbolAt(offset: number): FunctionSymbol | undefined {
    const name = this.places.at(offset)?.at(-1)?.function;
    return name ? { name, start: offset, end: offset + 1, source: 'runtime' } : undefined;
  }

  override framesAt(offset: number): SourceFrame[] {
    return this.places.at(offset) ?? super.framesAt(offset);
  }
}
