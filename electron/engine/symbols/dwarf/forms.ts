/** The encodings of attribute values, in DWARF 2 to 5 and GNU's extensions. */
import type { Cursor } from '../../binary/cursor.ts';

export const Form = {
  addr: 0x01,
  string: 0x08,
  strp: 0x0e,
  refAddr: 0x10,
  indirect: 0x16,
  refSup4: 0x1c,
  strpSup: 0x1d,
  lineStrp: 0x1f,
  implicitConst: 0x21,
  rnglistx: 0x23,
  refSup8: 0x24,
  gnuRefAlt: 0x1f20,
  gnuStrpAlt: 0x1f21,
} as const;

export const ADDRESS_INDEX_FORMS = [0x1b, 0x29, 0x2a, 0x2b, 0x2c, 0x1f01];
export const STRING_INDEX_FORMS = [0x1a, 0x25, 0x26, 0x27, 0x28, 0x1f02];
export const UNIT_REFERENCE_FORMS = [0x11, 0x12, 0x13, 0x14, 0x15];

export interface Encoding {
  version: number;
  /** 4, or 8 in 64-bit DWARF. */
  offsetBytes: number;
}

export function readOffset(cursor: Cursor, { offsetBytes }: Encoding): number {
  return offsetBytes === 4 ? cursor.u32() : cursor.size64();
}

/** The length that starts a unit, which also tells how wide its offsets are. */
export function readUnitLength(cursor: Cursor): { end: number; offsetBytes: number } {
  const short = cursor.u32();
  const length = short === 0xffffffff ? cursor.size64() : short;
  return { end: cursor.offset + length, offsetBytes: short === 0xffffffff ? 8 : 4 };
}

/** The number as it is stored. For an inline string or a block, that is where it starts. */
export function readValue(cursor: Cursor, form: number, encoding: Encoding): number {
  const { offset } = cursor;
  switch (form) {
    case 0x0b: // data1, flag, ref1, strx1, addrx1
    case 0x0c:
    case 0x11:
    case 0x25:
    case 0x29:
      return cursor.u8();
    case 0x05: // data2, ref2, strx2, addrx2
    case 0x12:
    case 0x26:
    case 0x2a:
      return cursor.u16();
    case 0x27: // strx3, addrx3
    case 0x2b:
      return cursor.u16() + cursor.u8() * 0x10000;
    case 0x06: // data4, ref4, strx4, addrx4
    case 0x13:
    case 0x28:
    case 0x2c:
    case Form.refSup4:
      return cursor.u32();
    case 0x07: // data8, ref8, ref_sig8
    case 0x14:
    case 0x20:
    case Form.addr:
    case Form.refSup8:
      return cursor.distance64();
    case 0x0f: // udata, ref_udata, strx, addrx, loclistx, and GNU's two indexes
    case 0x15:
    case 0x1a:
    case 0x1b:
    case 0x22:
    case 0x1f01:
    case 0x1f02:
    case Form.rnglistx:
      return cursor.uleb();
    case 0x0d: // sdata
      return cursor.sleb();
    case 0x17: // sec_offset
    case Form.strp:
    case Form.lineStrp:
    case Form.strpSup:
    case Form.gnuRefAlt:
    case Form.gnuStrpAlt:
      return readOffset(cursor, encoding);
    case Form.refAddr:
      return encoding.version === 2 ? cursor.size64() : readOffset(cursor, encoding);
    case 0x19: // flag_present
      return 1;
    case Form.string:
      while (cursor.u8() !== 0) continue;
      return offset;
    default:
      cursor.skip(blockLength(cursor, form));
      return offset;
  }
}

function blockLength(cursor: Cursor, form: number): number {
  if (form === 0x18 || form === 0x09) return cursor.uleb(); // exprloc, block
  if (form === 0x0a) return cursor.u8();
  if (form === 0x03) return cursor.u16();
  if (form === 0x04) return cursor.u32();
  return form === 0x1e ? 16 : cursor.fail(`0x${form.toString(16)} is no known form`);
}
