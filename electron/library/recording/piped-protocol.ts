/**
 * What passes between the workbench and root's recorder. Orders are lines of JSON. Each report is
 * a kind and a length, and then either JSON or bytes of the capture.
 */
import type { RecordSettings } from '../../engine/record/sampling/settings.ts';
import { FormatError } from '../../engine/support/errors.ts';
import type { Ending } from './record.ts';

/** The output only names the capture in messages. */
export type Order = Omit<RecordSettings, 'target'> | 'stop';

export type Report =
  | { type: 'started'; pid: number }
  | { type: 'choice' | 'note'; text: string }
  | { type: 'ended'; ending: Ending };

const HEADER_BYTES = 5;
const [JSON_KIND, BYTES_KIND] = [1, 2];

export function framed(content: Report | Uint8Array): Buffer {
  const isBytes = content instanceof Uint8Array;
  const body = isBytes ? content : Buffer.from(JSON.stringify(content));
  const header = Buffer.alloc(HEADER_BYTES, isBytes ? BYTES_KIND : JSON_KIND);
  header.writeUInt32LE(body.length, 1);
  return Buffer.concat([header, body]);
}

export class ReportSplitter {
  private unread: Buffer = Buffer.alloc(0);
  private offset = 0;

  *split(bytes: Buffer): Generator<Report | Buffer> {
    this.unread = Buffer.concat([this.unread, bytes]);
    while (this.unread.length >= HEADER_BYTES) {
      const [kind, end] = [this.unread[0], HEADER_BYTES + this.unread.readUInt32LE(1)];
      if (kind !== JSON_KIND && kind !== BYTES_KIND)
        throw new FormatError("The recorder's output", this.offset, `no report is of kind ${kind}`);
      if (this.unread.length < end) return;
      const body = this.unread.subarray(HEADER_BYTES, end);
      this.unread = this.unread.subarray(end);
      this.offset += end;
      yield kind === BYTES_KIND ? body : (JSON.parse(body.toString()) as Report);
    }
  }
}
