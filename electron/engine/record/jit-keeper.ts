/** Follows the files in which JITs name their code, and saves what they say in the capture. */
import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { openRegularFile } from '../bytes/byte-source.ts';
import { JitFile, perfMapName, type FileState, type Mark } from '../formats/imported/jit-file.ts';
import { withoutDeletedMark, type ReportedMapping } from '../linux/mapped-paths.ts';
import { hasEnded, namespacePid, readStatus, startTimeOf } from '../linux/proc.ts';
import type { CaptureWriter } from '../process/file/writer.ts';
import type { EventOf } from '../process/samples/events.ts';
import { freeDescriptors } from '../support/descriptors.ts';
import { attempt } from '../support/errors.ts';

/** File times and process start times come from coarse clocks. */
const CLOCK_SLACK_MS = 1000;
const FILE_CLOCK_MS = 10;

interface Watch {
  source: EventOf<'jit-source'>;
  /** Where the file may appear. */
  places: string[];
  /** The process's /tmp, held open as a container's goes with its last process. */
  folder?: number;
  /** A file that is older, or another user's, is not this process's. */
  notBefore: number;
  owner?: number;
  file?: JitFile;
  wasStale?: boolean;
  /** How a perf map has been lately, oldest first. */
  states?: (FileState & { time: number })[];
}

/** The last state that was seen by a moment. Those before it are dropped. */
function settledState({ states = [] }: Watch, until: number): FileState | undefined {
  const index = states.findLastIndex(({ time }) => time <= until);
  if (index < 0) return undefined;
  states.splice(0, index);
  return states[0];
}

export class JitKeeper {
  private readonly writer: CaptureWriter;
  private readonly epoch: bigint;
  private readonly began = Date.now();
  private readonly watches = new Map<string, Watch>();
  /** By process, the keys of the watches on its jitdumps. */
  private readonly dumps = new Map<number, string[]>();
  /** By process, how much of its perf map was written before its last exec. */
  private readonly outdated = new Map<number, Mark>();
  private readonly mostHeld = freeDescriptors() / 8;
  private nextId = 0;

  constructor(writer: CaptureWriter, epoch: bigint) {
    this.writer = writer;
    this.epoch = epoch;
  }

  /** The process has generated code, and so may write a perf map at any time. */
  watchMap(pid: number, time: number): void {
    if (this.watches.has(`${pid}`)) return;
    const tmp = `/proc/${pid}/root/tmp`;
    const mayHold = this.watches.size < this.mostHeld;
    const folder = mayHold ? attempt(() => openSync(tmp, constants.O_DIRECTORY)) : undefined;
    const path = `/tmp/${perfMapName(pid)}`;
    const inside = `${folder ? `/proc/self/fd/${folder}` : tmp}/${perfMapName(namespacePid(pid))}`;
    const owner = readStatus(pid, 'Uid');
    this.watches.set(`${pid}`, {
      source: { type: 'jit-source', id: this.nextId++, time, pid, format: 'perf-map', path },
      places: [inside, path],
      folder,
      notBefore: (startTimeOf(pid) ?? this.began) - CLOCK_SLACK_MS,
      owner: owner === undefined ? undefined : Number(owner),
    });
  }

  watchDump({ pid, start, end, path: mapped }: ReportedMapping, time: number): void {
    const path = withoutDeletedMark(mapped);
    if (this.watches.has(`${pid} ${path}`)) return;
    this.dumps.set(pid, [...(this.dumps.get(pid) ?? []), `${pid} ${path}`]);
    const range = `${start.toString(16)}-${end.toString(16)}`;
    this.watches.set(`${pid} ${path}`, {
      source: { type: 'jit-source', id: this.nextId++, time, pid, format: 'jitdump', path },
      places: [`/proc/${pid}/map_files/${range}`, `/proc/${pid}/root${path}`, path],
      notBefore: 0,
    });
  }

  /** A child has its parent's generated code, and may write a map without mapping any more. */
  fork(pid: number, parentPid: number, time: number): void {
    this.forget(pid);
    this.outdated.delete(pid);
    if (this.watches.has(`${parentPid}`)) this.watchMap(pid, time);
  }

  /** The new program keeps the id, and so the map, whose lines so far are not about its code. */
  exec(pid: number, time: number): void {
    const watch = this.watches.get(`${pid}`);
    const file = watch && (watch.file ??= this.open(watch));
    if (watch && file) {
      const execAt = Date.now() - (this.now() - time) / 1e6;
      const now = file.state;
      const isShared = now.mtimeMs > execAt - FILE_CLOCK_MS;
      const before = isShared ? settledState(watch, time) : now;
      if (before) {
        this.read(watch, Infinity, before);
        this.outdated.set(pid, { ...file.mark, mtimeMs: before.mtimeMs });
      }
      // The rest may be the new program's, and would win over the old one's own names.
      if (file.hasNames) {
        this.release(watch);
        this.watches.delete(`${pid}`);
      }
    }
    this.forget(pid);
  }

  /** The id now stands for another program, or another process. */
  private forget(pid: number): void {
    for (const key of [`${pid}`, ...(this.dumps.get(pid) ?? [])]) this.finish(key);
    this.dumps.delete(pid);
  }

  private now(): number {
    return Number(process.hrtime.bigint() - this.epoch);
  }

  /** Call it before the sampler's records are taken, which tell whether an exec came first. */
  look(): void {
    for (const watch of this.watches.values()) {
      const state = watch.source.format === 'perf-map' ? watch.file?.state : undefined;
      if (state) (watch.states ??= []).push({ ...state, time: this.now() });
    }
  }

  /** Reads what had been added by `until`. With unlimited time, it is the last call. */
  catchUp(milliseconds: number, until: number): void {
    const deadline = performance.now() + milliseconds;
    for (const [key, watch] of [...this.watches]) {
      if (performance.now() > deadline + milliseconds) return;
      // Among thousands, those that have had their turn go to the back.
      this.watches.delete(key);
      this.watches.set(key, watch);
      const isOver = milliseconds === Infinity || hasEnded(watch.source.pid);
      // A map that has only now been found is read at once, or a live view would lack its names.
      const waits = !isOver && watch.states !== undefined;
      const state = waits ? settledState(watch, until) : undefined;
      if (waits && state === undefined) continue;
      if (this.read(watch, deadline, state) && isOver) this.finish(key);
    }
  }

  /** False if the time ran out first. */
  private read(watch: Watch, deadline: number, asOf?: FileState): boolean {
    watch.file ??= this.open(watch);
    while (watch.file?.readSome(asOf)) if (performance.now() >= deadline) return false;
    return true;
  }

  private open(watch: Watch): JitFile | undefined {
    for (const place of watch.places) {
      const fd = attempt(() => openRegularFile(place));
      if (fd === undefined) continue;
      const { uid, mtimeMs } = fstatSync(fd);
      if (![0, process.getuid?.(), watch.owner ?? uid].includes(uid)) {
        closeSync(fd);
        continue;
      }
      const file = new JitFile(fd, watch.source, this.epoch, (event) =>
        this.writer.addEvent(event),
      );
      watch.wasStale = mtimeMs < watch.notBefore;
      const outdated = this.outdated.get(watch.source.pid);
      if (watch.wasStale) file.skipToEnd();
      else if (outdated && watch.source.format === 'perf-map') file.skipTo(outdated);
      return file;
    }
    return undefined;
  }

  private finish(key: string): void {
    const watch = this.watches.get(key);
    if (watch === undefined) return;
    this.read(watch, Infinity);
    // A JIT may replace its map with a new file, which holds all that it knows.
    if (watch.file && watch.source.format === 'perf-map' && fstatSync(watch.file.fd).nlink === 0) {
      watch.file.finish();
      watch.file.close();
      watch.file = undefined;
      this.read(watch, Infinity);
    }
    watch.file?.finish();
    const { path, format } = watch.source;
    if (watch.wasStale && !watch.file?.hasNames) {
      this.note(`${path} is older than its process, so it is an earlier one's and is not used.`);
    } else if (format === 'jitdump' && watch.file === undefined) {
      this.note(`${path} could not be read while recording, so its code has no names.`);
    }
    this.release(watch);
    this.watches.delete(key);
  }

  private note(text: string): void {
    this.writer.addEvent({ type: 'note', text });
  }

  private release({ file, folder }: Watch): void {
    file?.close();
    if (folder !== undefined) closeSync(folder);
  }

  close(): void {
    for (const watch of this.watches.values()) this.release(watch);
  }
}
