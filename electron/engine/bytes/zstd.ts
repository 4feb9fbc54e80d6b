/** Decompresses zstd (RFC 8878) with the reference library, as Node 20 has none. */
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type * as Binding from 'zstd-napi/binding.js';
import { errorText, FormatError, UserError } from '../support/errors.ts';
import { installation, npmScript, REINSTALL } from '../support/installation.ts';
import { LIMITS, overLimit } from '../support/limits.ts';

const LARGEST_BLOCK = 128 << 10;
/** The binding passes on the library's words, and not its error codes. */
const WINDOW_TOO_LARGE = 'Frame requires too much memory for decoding';

let loaded: typeof Binding | undefined;

function loadRemedy(): string {
  if (installation() === 'package') return REINSTALL;
  try {
    const folder = dirname(createRequire(import.meta.url).resolve('zstd-napi/binding.js'));
    return `Run ${npmScript('install', folder)}; it needs g++, make and python3.`;
  } catch {
    return 'The zstd-napi package is missing, so install Unspool again.';
  }
}

function binding(): typeof Binding {
  try {
    return (loaded ??= createRequire(import.meta.url)('zstd-napi/binding.js') as typeof Binding);
  } catch (error) {
    throw new UserError(
      `The zstd library does not load: ${errorText(error).split('\n')[0]}.`,
      loadRemedy(),
    );
  }
}

function createContext(): Binding.DCtx {
  const { DCtx, DParameter } = binding();
  const context = new DCtx();
  context.setParameter(DParameter.windowLogMax, Math.log2(LIMITS.zstdWindow.most));
  return context;
}

/** Takes any number of frames, in pieces of any size. The last frame need not end. */
export class ZstdStream {
  private readonly name: string;
  private readonly emit: (piece: Uint8Array) => void;
  private readonly context: Binding.DCtx;
  private readonly output = new Uint8Array(LARGEST_BLOCK);
  /** How many bytes the library asks for next: none between frames. */
  private wanted = 0;
  private position = 0;

  /** `name` is what errors call the compressed bytes. A piece is valid only during the call. */
  constructor(name: string, emit: ZstdStream['emit'], context = createContext()) {
    this.name = name;
    this.emit = emit;
    this.context = context;
  }

  get isMidFrame(): boolean {
    return this.wanted > 0;
  }

  push(bytes: Uint8Array): void {
    let mayHoldOutput = false;
    for (let at = 0; at < bytes.length || mayHoldOutput;) {
      // Given a block at a time, the library checks every window, and we know where it failed.
      const [wanted, produced, consumed] = this.decompress(
        bytes.subarray(at, at + Math.max(this.wanted, 1)),
      );
      at += consumed;
      this.position += consumed;
      this.wanted = wanted;
      mayHoldOutput = this.isMidFrame && produced === this.output.length;
      if (produced > 0) this.emit(this.output.subarray(0, produced));
    }
  }

  private decompress(input: Uint8Array): ReturnType<Binding.DCtx['decompressStream']> {
    try {
      return this.context.decompressStream(this.output, input);
    } catch (error) {
      const problem = errorText(error);
      if (problem !== WINDOW_TOO_LARGE)
        throw new FormatError(this.name, this.position, `it does not decompress (${problem})`);
      const { zstdWindow } = LIMITS;
      throw new UserError(`${this.name} is ${overLimit(zstdWindow)}.`, zstdWindow.remedy);
    }
  }
}

/** A context's window is freed only once the event loop turns, so one serves every call. */
let sharedContext: Binding.DCtx | undefined;

/** Decompresses whole frames, which are said to hold `size` bytes, and goes no further than that. */
export function inflateZstd(stored: Uint8Array, size: number, name: string): Uint8Array {
  sharedContext ??= createContext();
  sharedContext.reset(binding().ResetDirective.sessionOnly);
  const bytes = new Uint8Array(size);
  let done = 0;
  const append = (piece: Uint8Array): void => {
    if (done + piece.length > size) throw new Error(`it is longer than the stated ${size} bytes`);
    bytes.set(piece, done);
    done += piece.length;
  };
  const stream = new ZstdStream(name, append, sharedContext);
  stream.push(stored);
  // The checksum comes last, and would go unchecked.
  if (stream.isMidFrame) throw new FormatError(name, stored.length, 'its last zstd frame is cut');
  return bytes.subarray(0, done);
}
