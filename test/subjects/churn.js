// Makes a pair of functions, runs it for some milliseconds and drops it, for ever. With --expose-gc, each
// pair's memory is then freed for the next.
// usage: node churn.js MILLISECONDS
const milliseconds = Number(process.argv[2]);

function make(number) {
  return new Function(`
    function inner${number}(value) {
      for (let turn = 0; turn < 200; turn++) value = (value * 31 + ${number}) | 0;
      return value;
    }
    return function outer${number}(value) {
      for (let turn = 0; turn < 50; turn++) value = inner${number}(value);
      return value;
    };`)();
}

function even(outer) {
  for (const end = performance.now() + milliseconds; performance.now() < end;) outer(1);
}

function odd(outer) {
  for (const end = performance.now() + milliseconds; performance.now() < end;) outer(2);
}

process.stdout.write('running\n');
for (let number = 1; ; number++) {
  (number % 2 ? odd : even)(make(number));
  globalThis.gc?.();
}
