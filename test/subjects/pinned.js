// Waits for ever at the end of a chain that has a frame of each of V8's tiers, and each kind of name.
// It first prints that chain as V8 itself gives it. It needs --allow-natives-syntax, --sparkplug and --maglev.
import { writeSync } from 'node:fs';
import { runInThisContext } from 'node:vm';

const ask = (name, target) => new Function('target', `%${name}(target)`)(target);
const hasMaglev = parseInt(process.versions.node) > 22;
let isLast = false;

function park() {
  if (!isLast) return 0;
  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (_, sites) =>
    sites.map((site) => [site.getFunctionName(), site.getLineNumber()]);
  const cell = new Int32Array(new SharedArrayBuffer(4));
  return writeSync(1, `${JSON.stringify(new Error().stack)}\n`) + Atomics.wait(cell, 0, 0);
}

function inlined() {
  return park() + 1;
}

function turbofan() {
  const unused = 1;
  return inlined() + unused;
}

function maglev() {
  return turbofan() + 1;
}

function sparkplug(first = 1) {
  // A wide operand comes before the call.
  const large = first + 100000;
  return maglev() + large;
}

const holder = {};
holder.inferred = function () {
  return sparkplug() + 1;
};

class Shape {
  get größe函数() {
    return holder.inferred() + 1;
  }
}

// Its scope has too many variables to list their names.
const names = Array.from({ length: 80 }, (_, index) => `v${index}`);
const crowded = runInThisContext(
  `(function crowded(next) {\r\n  let ${names};\r\n  return next(() => [${names}]) + 1;\r\n})`,
  { filename: 'made-up.js', lineOffset: 100 },
);

function interpreted() {
  return crowded(() => new Shape().größe函数 + 1);
}

for (const each of [park, interpreted, crowded]) ask('NeverOptimizeFunction', each);
for (const each of [inlined, turbofan, maglev]) ask('PrepareFunctionForOptimization', each);
interpreted();
interpreted();
ask('CompileBaseline', sparkplug);
ask('OptimizeFunctionOnNextCall', turbofan);
interpreted();
ask('NeverOptimizeFunction', sparkplug);
if (hasMaglev) ask('OptimizeMaglevOnNextCall', maglev);
interpreted();
isLast = true;
interpreted();
