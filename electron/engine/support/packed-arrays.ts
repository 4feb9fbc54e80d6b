/** Several typed arrays in one run of bytes, from which they are read without a copy. */

interface ArrayType<T> {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): T;
  BYTES_PER_ELEMENT: number;
}

const LENGTH_BYTES = 8;

const roomFor = (bytes: number): number => LENGTH_BYTES + 8 * Math.ceil(bytes / 8);

export function packArrays(arrays: ArrayBufferView[]): Uint8Array {
  const packed = new Uint8Array(arrays.reduce((sum, each) => sum + roomFor(each.byteLength), 0));
  let at = 0;
  for (const { buffer, byteOffset, byteLength } of arrays) {
    new DataView(packed.buffer).setUint32(at, byteLength, true);
    packed.set(new Uint8Array(buffer, byteOffset, byteLength), at + LENGTH_BYTES);
    at += roomFor(byteLength);
  }
  return packed;
}

/** Each call of the result gives the next array. Past the last, or of no bytes, they are empty. */
export function unpackArrays(packed: Uint8Array = new Uint8Array(0)): <T>(type: ArrayType<T>) => T {
  const { buffer, byteOffset, length } = packed;
  let at = 0;
  return (type) => {
    if (at >= length) return new type(buffer, 0, 0);
    const start = byteOffset + at;
    const bytes = new DataView(buffer).getUint32(start, true);
    at += roomFor(bytes);
    return new type(buffer, start + LENGTH_BYTES, bytes / type.BYTES_PER_ELEMENT);
  };
}
