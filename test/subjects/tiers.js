// main > round > one of the workloads, for as many CPU milliseconds as the argument says.
const records = Array.from({ length: 200 }, (_, id) => ({
  id,
  name: `user${id}@example.org`,
  tags: ['a', id],
}));

// (func (export "spin") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))
const WASM =
  '0061736d0100000001050160017f0003020100070801047370696e00000a10010e000340200041016b22000d000b0b';
const { spin } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(WASM, 'hex'))).exports;

function leaf(value) {
  return (value * 31 + 7) | 0;
}

function middle(value) {
  return leaf(value) ^ leaf(value + 1);
}

function calls() {
  let value = 1;
  for (let turn = 0; turn < 5000; turn++) value = middle(value);
  return value;
}

function json() {
  return JSON.parse(JSON.stringify(records)).length;
}

function regexps() {
  let found = 0;
  for (const { name } of records) {
    found += /^(\w+?)(\d+)@([a-z.]+)$/.exec(name).length + name.replace(/[aeiou]/g, '_').length;
  }
  return found;
}

function garbage() {
  const byName = new Map();
  for (let turn = 0; turn < 1000; turn++) byName.set(`key${turn}`, { turn, list: [turn] });
  return [...byName.values()].sort((a, b) => (a.turn % 7) - (b.turn % 7)).length;
}

function wasm() {
  spin(100000);
  return 0;
}

function round() {
  return calls() + json() + regexps() + garbage() + wasm();
}

function main(milliseconds) {
  while (process.cpuUsage().user < 1000 * milliseconds) round();
}

main(Number(process.argv[2]));
