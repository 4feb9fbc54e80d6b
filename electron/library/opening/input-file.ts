/** Brings an input to a plain file that can be read by position, whatever it was before. */
import {
  closeSync,
  createReadStream,
  mkdtempSync,
  openSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { createGunzip } from 'node:zlib';
import { FileSource, MemorySource } from '../../engine/bytes/byte-source.ts';
import { hasMagic } from '../../engine/bytes/file-kind.ts';
import { canBeUnwound } from '../../engine/formats/open-capture.ts';
import { folderOfPart, headOfFolder } from '../../engine/formats/perf-data/folder.ts';
import { attempt, errorText, UserError } from '../../engine/support/errors.ts';
import {
  limitFor,
  LIMITS,
  RATIOS,
  requireWithin,
  type Limit,
} from '../../engine/support/limits.ts';
import { cacheFolder } from '../../engine/support/paths.ts';
import { Cancelled, type WorkOptions } from '../../engine/support/work.ts';

/** A server may compress a pprof file again. */
const MOST_LAYERS = 2;
/** Only for a hint: a format is told from the content. */
const PROFILE_NAME =
  /\.(unspool|data|folded|pprof|prof|pb|pb\.gz|cpuprofile|heap|perf|speedscope\.json)$/;

type Fill = (write: (bytes: Uint8Array) => void) => Promise<void>;

export function cannotKeep(name: string, error: unknown): UserError {
  return new UserError(
    `Cannot keep a copy of ${name}: ${errorText(error)}.`,
    'Free some space, or set XDG_CACHE_HOME.',
  );
}

/** A recording may be nearly all zeros, and is read in place. One layer of gzip bounds its ratio. */
function limitsOn(start: MemorySource, layerSize: number, givenSize: number): Limit[] {
  if (layerSize === givenSize && canBeUnwound(start)) return [LIMITS.unpackedRecording];
  return [LIMITS.profileBytes, limitFor(RATIOS.gzip, givenSize)];
}

function refuseFolder(path: string, name: string): void {
  const entries = attempt(() => readdirSync(path, { withFileTypes: true }));
  if (entries === undefined) return;
  const files = entries.filter((entry) => entry.isFile()).map((entry) => entry.name);
  const likely = files.filter((file) => PROFILE_NAME.test(file)).slice(0, 3);
  const hint = likely.length > 0 ? `, such as ${likely.join(' or ')}` : '';
  throw new UserError(`${name} is a folder.`, `Name one file${hint}.`);
}

export class InputFile {
  readonly path: string;
  /** What messages call it. */
  readonly name: string;
  private fd: number | undefined;

  constructor(path: string, name: string, fd?: number) {
    const folder = folderOfPart(path);
    this.path = headOfFolder(folder ?? path) ?? path;
    this.name = folder ?? name;
    this.fd = fd;
  }

  /** A copy that is unlinked from the start, so that no way of ending leaves it behind. */
  static async spool(name: string, fill: Fill): Promise<InputFile> {
    const folder = mkdtempSync(join(cacheFolder('inputs'), 'spool-'));
    const fd = openSync(join(folder, 'input'), 'wx+', 0o600);
    rmSync(folder, { recursive: true });
    const file = new InputFile(`/proc/self/fd/${fd}`, name, fd);
    try {
      await fill((bytes) => {
        try {
          writeFileSync(fd, bytes);
        } catch (error) {
          throw cannotKeep(name, error);
        }
      });
      return file;
    } catch (error) {
      file.close();
      throw error;
    }
  }

  /** `-` is standard input. A pipe is read to its end first. */
  static async at(path: string, name = path): Promise<InputFile> {
    const isStandard = path === '-' || path === '/dev/stdin';
    if (!isStandard && !attempt(() => statSync(path).isFIFO())) return new InputFile(path, name);
    return InputFile.spool(isStandard ? 'Standard input' : name, async (write) => {
      const stream: AsyncIterable<Buffer> = isStandard ? process.stdin : createReadStream(path);
      for await (const piece of stream) write(piece);
    });
  }

  reading<T>(read: (source: FileSource) => T): T {
    refuseFolder(this.path, this.name);
    const source = new FileSource(this.path, this.name);
    try {
      return read(source);
    } finally {
      source.close();
    }
  }

  get isGzipped(): boolean {
    return this.reading((source) => hasMagic(source, '\x1f\x8b'));
  }

  private async gunzip(
    write: Parameters<Fill>[0],
    { signal, onProgress }: WorkOptions,
    givenSize: number,
  ): Promise<void> {
    const { name, path } = this;
    const [packed, { size }] = [createReadStream(path), statSync(path)];
    let unpacked = 0;
    let limits: Limit[] | undefined;
    try {
      const { pipeline } = await import('node:stream');
      // Node 20's promise of a pipeline would put an error of its own in place of ours.
      const pieces: AsyncIterable<Buffer> = pipeline(
        packed,
        createGunzip({ chunkSize: 256 << 10 }),
        () => {},
      );
      for await (const piece of pieces) {
        if (signal?.aborted) throw new Cancelled();
        limits ??= limitsOn(new MemorySource(name, piece), size, givenSize);
        unpacked += piece.length;
        for (const limit of limits) requireWithin(limit, unpacked, name);
        write(piece);
        onProgress?.(packed.bytesRead / size);
      }
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw new UserError(
        `${name} is gzip data that is truncated or damaged: ${(error as Error).message}.`,
        'Copy or fetch it again.',
      );
    }
  }

  /** Itself, or a copy without its gzip. It is closed unless it is the result. */
  async unpacked(
    options: WorkOptions,
    layers = MOST_LAYERS,
    outerSize?: number,
  ): Promise<InputFile> {
    if (layers === 0 || !this.isGzipped) return this;
    try {
      const givenSize = outerSize ?? statSync(this.path).size;
      const copy = await InputFile.spool(this.name, (write) =>
        this.gunzip(write, options, givenSize),
      );
      return await copy.unpacked(options, layers - 1, givenSize);
    } finally {
      this.close();
    }
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }
}
