// Chains that are known by construction, and that change every few microseconds.
// usage: node alternating.js CPU_MILLISECONDS [worker]
// CALLERS in test/support/javascript.ts says who calls whom.
import { isMainThread, Worker, workerData } from 'node:worker_threads';

function redLeaf(value) {
  for (let turn = 0; turn < 12; turn++) value = (value * 31 + turn) | 0;
  return value;
}

function redMiddle(value) {
  return redLeaf(value) ^ redLeaf(value + 1);
}

function red(value) {
  for (let turn = 0; turn < 8; turn++) value = redMiddle(value);
  return value;
}

function Point(x, y) {
  this.x = x;
  this.y = y;
}

function blueLeaf(point) {
  return (point.x * 17 + point.y) | 0;
}

function blueMiddle(value) {
  // Too many arguments, which the callee's epilogue must drop.
  return blueLeaf(new Point(value, 1), 2, 3) ^ `${value & 7}`.length;
}

function blue(value) {
  for (let turn = 0; turn < 12; turn++) value = blueMiddle(value);
  return value;
}

const numbers = Array.from({ length: 12 }, (_, index) => index);

// Its closure is young, so the next scavenge moves it. One of V8's builtins calls it.
function green(value) {
  return numbers.map(function greenEach(number) {
    return greenLeaf(number + value);
  }).length;
}

function greenLeaf(value) {
  return [value, value + 1].length;
}

function* yellowSteps(value) {
  for (let turn = 0; turn < 4; turn++) yield value + turn;
}

function yellow(value) {
  for (const step of yellowSteps(value & 255)) value ^= step;
  return value;
}

function rounds(value) {
  for (let turn = 0; turn < 500; turn++) value = yellow(blue(red(value)) + green(turn));
  return value;
}

function main(milliseconds) {
  let value = 1;
  while (process.cpuUsage().user < 1000 * milliseconds) value = rounds(value);
}

if (!isMainThread) main(workerData);
else {
  const milliseconds = Number(process.argv[2]);
  if (process.argv[3] === 'worker')
    new Worker(new URL(import.meta.url), { workerData: milliseconds });
  process.stdout.write('running\n');
  main(milliseconds);
}
