/**
 * Encodes pprof's sample records, whose stacks are most of a large profile.
 *
 * Follows the wire format of Protocol Buffers:
 * https://protobuf.dev/programming-guides/encoding/
 */
import { Sample, type SampleInput } from 'pprof-format';
import { Column } from '../../support/columns.ts';

const SAMPLE_TAG = 0x12;
const LOCATIONS_TAG = 0x0a;
const LONGEST_VARINT = 5;

const varintSize = (value: number): number => 1 + (((31 - Math.clz32(value | 1)) / 7) | 0);

export class SampleRecords {
  readonly bytes = new Column(Uint8Array);

  private varint(value: number): void {
    const { bytes } = this;
    for (; value >= 0x80; value >>>= 7) bytes.values[bytes.length++] = value | 0x80;
    bytes.values[bytes.length++] = value;
  }

  add(rootFirst: number[], rest: Pick<SampleInput, 'value' | 'label'>): void {
    const { bytes } = this;
    const encoded = new Sample(rest).encode();
    let size = 0;
    for (let at = 0; at < rootFirst.length; at++) size += varintSize(rootFirst[at]);
    const whole = (size > 0 ? 1 + varintSize(size) + size : 0) + encoded.length;
    bytes.reserve(1 + LONGEST_VARINT + whole);
    this.varint(SAMPLE_TAG);
    this.varint(whole);
    if (size > 0) {
      this.varint(LOCATIONS_TAG);
      this.varint(size);
    }
    for (let at = rootFirst.length - 1; at >= 0; at--) this.varint(rootFirst[at]);
    bytes.values.set(encoded, bytes.length);
    bytes.length += encoded.length;
  }
}
