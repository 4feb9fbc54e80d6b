/**
 * What a perf.data says about itself: in a header and a trailer, or, from a pipe, in records.
 *
 * Follows perf's description of the file:
 * https://github.com/torvalds/linux/blob/master/tools/perf/Documentation/perf.data-file-format.txt
 */
import type { ByteSource } from '../../bytes/byte-source.ts';
import { Cursor, textUpToZero } from '../../bytes/cursor.ts';
import { hasMagic, PERF_MAGIC } from '../../bytes/file-kind.ts';
import { UserError } from '../../support/errors.ts';
import { grouped, hexBytes } from '../../support/text.ts';
import { EventList, readAttributes, setBits } from './attributes.ts';

const PIPE_HEADER_BYTES = 16;
const FILE_HEADER_BYTES = 104;
const Feature = {
  buildIds: 2,
  host: 3,
  release: 4,
  arch: 6,
  command: 11,
  names: 12,
  folder: 24,
  clock: 29,
};
const FOLDER_VERSION = 1;
const MISC_BUILD_ID_SIZE = 1 << 15;

function text(cursor: Cursor): string {
  return textUpToZero(cursor.take(cursor.u32()));
}

export class PerfHeader {
  readonly events = new EventList();
  /** By path. Null where the recording gives one path several. */
  readonly buildIds = new Map<string, string | null>();
  readonly isPipe: boolean;
  /** Where the records lie. */
  readonly data: { start: number; end: number };
  host = '';
  kernelRelease = '';
  command: string[] = [];
  /** When the clock that `-k` chose read 0, in milliseconds since 1970. */
  clockZero: number | undefined;
  /** It was recorded with --threads, so its samples are in the files beside it. */
  hasParts = false;
  /** As `uname -m` says it. Before Linux 4.14, perf left it out of a pipe. */
  machine: string | undefined;
  private readonly source: ByteSource;

  constructor(source: ByteSource) {
    this.source = source;
    if (!hasMagic(source, PERF_MAGIC)) {
      throw new UserError(
        `${source.name} is a perf.data from a big-endian machine, or from before Linux 3.4.`,
        'Unspool reads recordings of x86-64 and arm64 from later versions of perf.',
      );
    }
    this.isPipe = this.part('header', 8, 8).size64() === PIPE_HEADER_BYTES;
    this.data = this.isPipe ? { start: PIPE_HEADER_BYTES, end: source.size } : this.readSections();
  }

  private require(what: string, end: number): void {
    const { name, size } = this.source;
    if (end <= size) return;
    throw new UserError(
      `${name} is truncated: its ${what} should end at byte ${grouped(end)}, but the file has ${grouped(size)}.`,
      'Copy it again, or record anew.',
    );
  }

  private part(what: string, offset: number, size: number): Cursor {
    this.require(what, offset + size);
    return this.source.cursor(offset, size);
  }

  private section(what: string, pointer: Cursor): Cursor {
    return this.part(what, pointer.size64(), pointer.size64());
  }

  private readSections(): PerfHeader['data'] {
    const header = this.part('header', 0, FILE_HEADER_BYTES).skip(16);
    const entryBytes = header.size64();
    const entries = this.section('list of events', header);
    const [start, size] = [header.size64(), header.size64()];
    if (size === 0) {
      throw new UserError(
        `${this.source.name} is unfinished: perf was killed, or is still recording, and has not written what is needed to read it.`,
        'Let perf end, or stop it with Ctrl-C, and open the file then.',
      );
    }
    this.require('records', start + size);
    if (entryBytes < 16) header.fail('the list of events has entries of no size');
    while (entries.remaining > 0) {
      const next = entries.position + entryBytes;
      const attributes = readAttributes(entries);
      entries.position = next - 16;
      this.events.add(attributes, this.section('list of events', entries));
    }
    const features = setBits(header.skip(16).u64());
    const pointers = this.part('trailer', start + size, 16 * features.length);
    for (const feature of features) {
      const [offset, length] = [pointers.size64(), pointers.size64()];
      this.require('trailer', offset + length);
      const isRead = Object.values(Feature).includes(feature);
      if (isRead) this.addFeature(feature, this.source.cursor(offset, length));
    }
    return { start, end: start + size };
  }

  addFeature(feature: number, cursor: Cursor): void {
    if (feature === Feature.host) this.host = text(cursor);
    else if (feature === Feature.release) this.kernelRelease = text(cursor);
    else if (feature === Feature.arch) this.machine = text(cursor);
    else if (feature === Feature.names) this.addNames(cursor);
    else if (feature === Feature.buildIds) this.addBuildIds(cursor);
    else if (feature === Feature.clock)
      this.clockZero = Number(cursor.skip(8).u64() - cursor.u64()) / 1e6;
    else if (feature === Feature.command) {
      this.command = [];
      for (let left = cursor.u32(); left > 0; left--) this.command.push(text(cursor));
    } else if (feature === Feature.folder) {
      if (cursor.size64() !== FOLDER_VERSION)
        cursor.fail('its folder is of a version that Unspool does not know');
      this.hasParts = !this.isPipe;
    }
  }

  private addNames(cursor: Cursor): void {
    const [count, attributeBytes] = [cursor.u32(), cursor.u32()];
    for (let index = 0; index < count; index++) {
      const idCount = cursor.skip(attributeBytes).u32();
      const name = text(cursor);
      cursor.skip(8 * idCount);
      if (index < this.events.all.length) this.events.all[index].name = name;
    }
  }

  private addBuildIds(cursor: Cursor): void {
    while (cursor.remaining > 0) {
      const [misc, size] = [cursor.skip(4).u16(), cursor.u16()];
      const { offset } = cursor;
      this.addBuildId(misc, new Cursor(cursor.take(size - 8), this.source.name, offset));
    }
  }

  addBuildId(misc: number, body: Cursor): void {
    const bytes = body.skip(4).take(24);
    // Before it stated the size, perf padded a short id with zeros.
    const buildId =
      misc & MISC_BUILD_ID_SIZE
        ? hexBytes(bytes.subarray(0, Math.min(20, bytes[20])), '')
        : hexBytes(bytes.subarray(0, 20), '').replace(/(0{8})+$/, '');
    const path = body.string();
    if (buildId === '') return;
    const isAmbiguous = this.buildIds.has(path) && this.buildIds.get(path) !== buildId;
    this.buildIds.set(path, isAmbiguous ? null : buildId);
  }
}
