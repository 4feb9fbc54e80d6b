/** Turns a few random numbers into the kinds of damage that parsers stumble on. */
import * as fc from 'fast-check';

const number = fc.noBias(fc.nat());
/** `part` chooses among the parts of a file, `at` a place in that, and the rest what is done. */
const change = fc.record({ part: number, at: number, kind: number, value: number });
export const changes = fc.noBias(fc.array(change, { minLength: 1, maxLength: 4 }));

export function pick(list, choice) {
  return list[choice % list.length];
}

/** The numbers that remain once one of `count` choices has been made by `part`. */
export function narrowed(given, count) {
  return { ...given, part: Math.floor(given.part / count) };
}

const EDGES = [7, 8, 15, 16, 20, 24, 28, 31, 32, 48, 53, 63, 64].flatMap((bits) =>
  [-1n, 0n].map((step) => 2n ** BigInt(bits) + step),
);

function oddNumber(before, value, sizes) {
  const near = BigInt(((value >> 12) % 33) - 16);
  const kinds = [
    BigInt((value >> 4) % 9),
    pick(EDGES, value >> 4),
    before + near,
    before * 2n,
    near,
  ];
  return pick([...kinds, BigInt(pick(sizes, value >> 4)) + near], value);
}

/** Changes bytes in place, within a part of them. */
export function damageWithin(bytes, { offset, size }, { at, kind, value }) {
  const part = bytes.subarray(offset, offset + size);
  if (part.length === 0) return bytes;
  const start = at % part.length;
  const span = Math.min(part.length - start, 1 + ((value >> 8) % 24));
  const setWord = (width) => () => {
    const word = Buffer.alloc(8);
    const place = part.subarray(start - (start % width)).subarray(0, width);
    place.copy(word);
    const odd = oddNumber(word.readBigUInt64LE(), value, [part.length, bytes.length]);
    word.writeBigUInt64LE(BigInt.asUintN(64, odd));
    word.copy(place);
  };
  const ways = [
    () => (part[start] = value),
    () => (part[start] ^= 1 << (value % 8)),
    () => part.fill(pick([0, 0x80, 0xff, 0x7f], value), start, start + span),
    () => part.copyWithin(start, value % part.length, (value % part.length) + span),
    ...[1, 2, 4, 4, 8, 8].map(setWord),
  ];
  pick(ways, kind)();
  return bytes;
}

/** Returns other bytes, which may be fewer or many more. */
export function damageBytes(bytes, given) {
  const { at, kind, value } = given;
  const start = at % (bytes.length + 1);
  const end = start + 1 + (value % 16);
  const [before, span, after] = [[0, start], [start, end], [end]].map((ends) =>
    bytes.subarray(...ends),
  );
  const ways = [
    [before],
    [before, after],
    [before, Buffer.alloc(span.length * pick([2, 2, 100, 5000], value >> 4), span), after],
  ];
  const choice = (kind >> 8) % 16;
  if (choice < ways.length) return Buffer.concat(ways[choice]);
  return damageWithin(Buffer.from(bytes), { offset: 0, size: bytes.length }, given);
}

/** Long runs find the regular expressions that backtrack. */
const RUNS = [
  ' ',
  '\t',
  '0',
  '9',
  'f',
  ';',
  'a;',
  ':1',
  ' 0x1',
  '$a',
  '\n',
  '\r',
  ' (@1)',
  '+0x1',
  '=',
  '\0',
];
const WORDS = ['', '-1', '0', '1e999', '0.5', 'NaN', '(nil)', '9'.repeat(400), '__proto__'];

export function damageText(bytes, given) {
  const { at, kind, value } = given;
  const text = bytes.toString('latin1');
  const edit = (pattern, replace) => {
    const pieces = text.match(pattern) ?? [''];
    return pieces.with(at % pieces.length, replace(pick(pieces, at), pieces)).join('');
  };
  const [tokens, lines] = [/\w+|\W/g, /[^\n]*\n|[^\n]+/g];
  const ways = [
    () => edit(tokens, () => pick(WORDS, value)),
    () =>
      edit(
        tokens,
        (token) =>
          (token.startsWith('0x') ? '0x' : '') +
          pick(EDGES, value).toString(pick([10, 16], value >> 8)),
      ),
    () =>
      edit(tokens, (token) => token + pick(RUNS, value).repeat(pick([1, 3, 150_000], value >> 8))),
    () => edit(lines, (_, all) => pick(all, value)),
    () => edit(lines, (line) => line.repeat(pick([0, 2, line.length < 200 ? 300 : 2], value))),
    () => damageBytes(bytes, given).toString('latin1'),
  ];
  return Buffer.from(pick(ways, kind >> 12)(), 'latin1');
}

const ODD_VALUES = {
  number: [0, 1, 2, -1, 0.5, 2 ** 31, 2 ** 32, 2 ** 53, 1e19, 1e300],
  string: [
    '',
    '/',
    '/a\0b',
    '../..',
    '[vdso]',
    '[kernel]',
    '\ud800',
    '%',
    'constructor',
    'x'.repeat(5000),
  ],
  address: EDGES.map((edge) => `0x${BigInt.asUintN(64, edge).toString(16)}`),
  other: [undefined, null, [], {}, true, false, 1, 'text'],
};

/** Changes one value in place. It mostly keeps its type, so that it gets past a schema. */
export function damageJson(root, { at, kind, value }) {
  const slotsOf = (holder) =>
    Object.entries(holder).flatMap(([key, each]) => [
      { holder, key, each },
      ...(typeof each === 'object' && each !== null ? slotsOf(each) : []),
    ]);
  const slots = slotsOf(root);
  if (slots.length === 0) return root;
  const { holder, key, each } = pick(slots, at);
  const type = /^0x/.test(each) ? 'address' : typeof each;
  const alike = slots.filter((slot) => typeof slot.each === typeof each).map((slot) => slot.each);
  const own = ODD_VALUES[type] ?? ODD_VALUES.other;
  holder[key] = structuredClone(
    pick(pick([own, own, own, own, alike, alike, ODD_VALUES.other], kind), value),
  );
  return root;
}
