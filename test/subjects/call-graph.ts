/** A program of 2,000 functions that call each other at random, 50 to 150 deep, so that no two samples are alike. */
import { writeFileSync } from 'node:fs';
import { scratchPath } from '../support/machine.ts';
import { compile } from '../support/subjects.ts';

const FUNCTIONS = 2000;

/** It runs for as many CPU seconds as its argument says. */
export function callGraphProgram() {
  const names = Array.from({ length: FUNCTIONS }, (_, at) => `function_number_${at}`);
  const define = (name, at) => `void ${name}(int depth) {
  if (depth > 0) table[draw(${FUNCTIONS})](depth - 1);
  else for (int turn = 0; turn < 20000; turn++) sum += turn;
  sum += ${at};
}`;
  const source = scratchPath('call-graph.c');
  writeFileSync(
    source,
    `#include <stdlib.h>
#include <time.h>
volatile long sum;
extern void (*table[])(int);
static unsigned long state = 1;
static inline unsigned draw(unsigned below) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 33) % below;
}
${names.map(define).join('\n')}
void (*table[])(int) = {${names.join(', ')}};
int main(int count, char** arguments) {
  while (clock() < atof(arguments[1]) * CLOCKS_PER_SEC)
    for (int turn = 0; turn < 50; turn++) table[draw(${FUNCTIONS})](50 + draw(100));
}
`,
  );
  return compile(source, '-O1');
}
