/** Our side of the socket to native/watcher. Its outbox.h and main.cc lay out the messages. */
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { isMainThread } from 'node:worker_threads';
import { RecordType, type PerfRecord } from '../../formats/perf-events/records.ts';
import { nativeFile } from '../../support/paths.ts';

const REQUESTS = ['configure', 'attach', 'start', 'stop', 'instruction', 'program'] as const;
const BATCH_HEADER_BYTES = 40;
const RECORD_HEADER_BYTES = 32;

function startWatcher(): Socket {
  const child = spawn(nativeFile('unspool-watcher'), {
    stdio: ['ignore', 'ignore', 'ignore', 'ignore', 'ignore', 'pipe'],
  });
  const socket = child.stdio.at(5) as Socket;
  child.on('error', () => socket.destroy());
  // It outlasts us if a thread is slow to stop. Only this thread can wait for it, if we are a worker.
  if (isMainThread) child.unref();
  return socket;
}

export class WatcherLink {
  /** No record from before this time is still to come. */
  horizon = 0;
  /** The CPU time that it has seen used, and the stacks that it had to drop. */
  cpuTime = 0;
  lost = 0;
  state: 'open' | 'finished' | 'broken' = 'open';
  /** Called when a mapping has arrived. */
  onMapping: (() => void) | undefined;
  readonly answered: Promise<void>;
  readonly ended: Promise<void>;
  private readonly socket: Socket;
  private readonly epoch: bigint;
  private records: PerfRecord[] = [];
  private readonly unsent: Uint8Array[] = [];
  private unread: Buffer[] = [];
  private unreadBytes = 0;

  /** A launched command comes with a watcher of its own. */
  constructor(epoch: bigint, socket = startWatcher()) {
    [this.epoch, this.socket] = [epoch, socket];
    this.answered = new Promise((resolve) => socket.once('data', () => resolve()));
    this.ended = new Promise((resolve) => {
      socket.on('error', () => undefined);
      socket.on('close', () => {
        if (this.state === 'open') this.state = 'broken';
        resolve();
      });
      socket.on('data', (bytes: Buffer) => {
        this.receive(bytes);
        if (this.state === 'finished') resolve();
      });
    });
  }

  send(
    request: (typeof REQUESTS)[number],
    first = 0,
    second: number | bigint = 0,
    flags: boolean[] = [],
  ): void {
    const bits = flags.reduce((all, isSet, bit) => all | (Number(isSet) << bit), 0);
    const words = BigInt64Array.from([REQUESTS.indexOf(request), first, second, bits], BigInt);
    // A write for each of many threads would take longer than reading their stacks.
    this.unsent.push(new Uint8Array(words.buffer));
    if (request !== 'attach' && request !== 'instruction')
      this.socket.write(Buffer.concat(this.unsent.splice(0)));
  }

  private receive(bytes: Buffer): void {
    this.unread.push(bytes);
    this.unreadBytes += bytes.length;
    while (this.unreadBytes >= BATCH_HEADER_BYTES) {
      const size = Buffer.concat(this.unread, 4).readUInt32LE();
      if (this.unreadBytes < size) return;
      const all = this.unread.length > 1 ? Buffer.concat(this.unread) : this.unread[0];
      // The copy starts at a whole word, as stacks must.
      this.readBatch(new DataView(new Uint8Array(all.subarray(0, size)).buffer));
      [this.unread, this.unreadBytes] = [[all.subarray(size)], all.length - size];
    }
  }

  private readBatch(batch: DataView): void {
    const timeAt = (at: number): number =>
      Math.max(0, Number(batch.getBigUint64(at, true) - this.epoch));
    this.horizon = timeAt(8);
    [this.cpuTime, this.lost] = [16, 24].map((at) => Number(batch.getBigUint64(at, true)));
    if (batch.getUint8(32) !== 0) this.state = 'finished';
    for (let at = BATCH_HEADER_BYTES; at < batch.byteLength; at += batch.getUint32(at, true)) {
      this.records.push({
        type: batch.getInt32(at + 4, true),
        misc: batch.getUint32(at + 8, true),
        pid: batch.getUint32(at + 16, true),
        tid: batch.getUint32(at + 20, true),
        time: timeAt(at + 24),
        cpu: 0,
        eventId: 0,
        batch,
        start: at + RECORD_HEADER_BYTES,
        end: at + batch.getUint32(at, true),
      });
      if (batch.getInt32(at + 4, true) === RecordType.mmap2) this.onMapping?.();
    }
  }

  take(): PerfRecord[] {
    return this.records.splice(0);
  }

  close(): void {
    this.socket.destroy();
  }
}
