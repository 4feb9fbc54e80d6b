import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { readStatus, startTimeOf } from '../../linux/proc.ts';
import type { CaptureWriter } from '../../process/file/writer.ts';
import { attempt } from '../../support/errors.ts';

const LARGEST_SCRIPT = 1 << 20;
const MOST_BYTES = 32 << 20;
/** A start time is known only to within a tick, and the clock may have been set since. */
const CLOCK_SLACK_MS = 1000;

/** Copies scripts into the capture, as they are what people edit between two recordings. */
export class ScriptKeeper {
  private readonly writer: CaptureWriter;
  private readonly seen = new Set<string>();
  private room = MOST_BYTES;

  constructor(writer: CaptureWriter) {
    this.writer = writer;
  }

  keep(pid: number, path: string): void {
    if (this.seen.has(path) || this.room <= 0) return;
    this.seen.add(path);
    const place = `/proc/${pid}/${path.startsWith('/') ? 'root' : 'cwd'}/${path}`;
    const fd = attempt(() => openSync(place, constants.O_RDONLY | constants.O_NONBLOCK));
    if (fd === undefined) return;
    attempt(() => this.copy(fd, pid, path));
    closeSync(fd);
  }

  private copy(fd: number, pid: number, path: string): void {
    const status = fstatSync(fd);
    // The process chose the path, and must not get us to read what it could not.
    const mayRead =
      status.mode & constants.S_IROTH || String(status.uid) === readStatus(pid, 'Uid');
    if (!status.isFile() || status.size > LARGEST_SCRIPT || !mayRead) return;
    const isNewer = status.mtimeMs > (startTimeOf(pid) ?? Infinity) + CLOCK_SLACK_MS;
    this.room -= status.size;
    this.writer.addEvent({
      type: 'script',
      path,
      text: isNewer ? undefined : readFileSync(fd, 'utf8'),
    });
  }
}
