// `relay` does nothing but call `work`, which spends its time in a builtin that makes no frame.
// usage: node --no-turbo-inlining --no-maglev relay.js MILLISECONDS
const shapes = Array.from({ length: 40 }, (_, at) => ({ [`own${at}`]: at, value: at }));

function work() {
  let sum = 0;
  for (let turn = 0; turn < 20000; turn++) sum += shapes[turn % 40].value;
  return sum;
}

function relay() {
  return work() + 1;
}

for (const end = Date.now() + Number(process.argv[2]); Date.now() < end;) relay();
