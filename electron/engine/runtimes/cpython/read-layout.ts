import { exportedSymbols } from '../../elf/exported-data.ts';
import { RuntimeFault } from '../../process/runtime/faults.ts';
import type { LayoutFacts } from '../../process/samples/events.ts';
import type { RuntimeBinary } from '../../unwind/language.ts';
import { DESCRIBED_AT, FIRST_DESCRIBED, FIXED_OFFSETS, NEWEST } from './versions.ts';

const COOKIE = 'xdebugpy';
const DESCRIPTION_BYTES = 1024;
/** Until a release candidate, the description's own layout may change. */
const RELEASE_CANDIDATE = 0xc;
const LARGEST_OFFSET = 1 << 20;
/** Where `kind` starts among a string's bits of state. */
const KIND_SHIFT = 'unicode_object.kind_shift';
const COMPACT_SIZE = 'unicode_object.compactunicodeobject_size';
/** The length and the pointer of a copy in UTF-8. */
const COMPACT_EXTRA = 16;

const READ = `Unspool reads 3.10 to 3.${NEWEST}.`;

/** From `PY_VERSION_HEX`. */
function versionOf(packed: number): { minor: number; text: string; level: number } {
  const [major, minor, micro] = [24, 16, 8].map((shift) => (packed >>> shift) & 0xff);
  const level = (packed >> 4) & 0xf;
  return { minor: major === 3 ? minor : -1, text: `${major}.${minor}.${micro}`, level };
}

function described(description: Buffer): LayoutFacts {
  const word = (index: number): number => Number(description.readBigUInt64LE(8 * index));
  const { minor, text, level } = versionOf(word(1));
  if (minor < FIRST_DESCRIBED || minor > NEWEST || level < RELEASE_CANDIDATE) {
    const which = level < RELEASE_CANDIDATE ? `an alpha or beta of ${text}` : text;
    throw new RuntimeFault('unknown-version', `This is CPython ${which}, and ${READ}`);
  }
  const isFreeThreaded = word(2) !== 0;
  const values: Record<string, number> = {};
  for (const [name, places] of Object.entries(DESCRIBED_AT)) {
    const place = places[minor - FIRST_DESCRIBED];
    if (place !== null && (isFreeThreaded || !name.includes('tlbc'))) values[name] = word(place);
  }
  if (Object.values(values).some((offset) => offset > LARGEST_OFFSET))
    throw new RuntimeFault('unknown-version', "The binary's _Py_DebugOffsets are damaged.");
  values[COMPACT_SIZE] = values['unicode_object.asciiobject_size'] + COMPACT_EXTRA;
  values[KIND_SHIFT] = isFreeThreaded && minor > FIRST_DESCRIBED ? 8 : 2;
  const version = isFreeThreaded ? `${text}, free-threaded` : text;
  return { version, source: "the binary's _Py_DebugOffsets", values };
}

function fixed({ elf }: RuntimeBinary, exported: Map<string, number>): LayoutFacts {
  const at = exported.get('Py_Version');
  const bytes = at === undefined ? undefined : Buffer.from(elf.bytesAt(at, 4));
  // 3.10 has no constant for its version, and is the first to have this function.
  const earlier = exported.has('Py_NewRef') ? { minor: 10, text: '3.10' } : undefined;
  const { minor = -1, text } =
    (bytes?.length === 4 ? versionOf(bytes.readUInt32LE()) : earlier) ?? {};
  const values = FIXED_OFFSETS[minor];
  if (values === undefined || text === undefined) {
    const which = text
      ? `CPython ${text}`
      : 'a CPython that is older than 3.10, or exports no version';
    throw new RuntimeFault('unknown-version', `This is ${which}, and ${READ}`);
  }
  const source = `Unspool's table for 3.${minor}`;
  return { version: text, source, values: { ...values, [KIND_SHIFT]: 2 } };
}

export function readLayout(binary: RuntimeBinary): LayoutFacts {
  const { elf, origin } = binary;
  const exported = exportedSymbols(elf, ['_PyRuntime', 'Py_Version', 'Py_NewRef']);
  const section = elf.section('.PyRuntime');
  const state = exported.get('_PyRuntime') ?? (section && elf.relative(section.address));
  const start = Buffer.from(state === undefined ? [] : elf.bytesAt(state, DESCRIPTION_BYTES));
  const isDescribed =
    start.length === DESCRIPTION_BYTES && start.toString('latin1', 0, 8) === COOKIE;
  const facts = isDescribed ? described(start) : fixed(binary, exported);
  if (state === undefined)
    throw new RuntimeFault('unknown-version', 'The binary does not say where _PyRuntime is.');
  return { ...facts, values: { ...facts.values, _PyRuntime: origin + state } };
}
