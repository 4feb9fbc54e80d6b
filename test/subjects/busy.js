// outer > inner, for as many CPU milliseconds as the argument says.
function inner(seed) {
  for (let turn = 0; turn < 20000; turn++) seed = (seed * 31 + turn) | 0;
  return seed;
}

const cpuTime = () => process.cpuUsage().user / 1000;

function outer(milliseconds) {
  let seed = 1;
  for (const end = cpuTime() + milliseconds; cpuTime() < end;) seed = inner(seed);
  return seed;
}

process.stdout.write('running\n');
outer(Number(process.argv[2]));
