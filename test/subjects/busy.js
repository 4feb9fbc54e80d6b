// outer > inner, for as many milliseconds as the argument says.
function inner(seed) {
  for (let turn = 0; turn < 20000; turn++) seed = (seed * 31 + turn) | 0;
  return seed;
}

function outer(milliseconds) {
  let seed = 1;
  for (const end = Date.now() + milliseconds; Date.now() < end;) seed = inner(seed);
  return seed;
}

process.stdout.write('running\n');
outer(Number(process.argv[2]));
