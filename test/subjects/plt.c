// Calls puts through the PLT twice, once unbound and once bound, for the stepper.
#include <stdio.h>

#include "subject.h"

FRAME void caller(void) {
  puts("");
  puts("");
  KEEP_FRAME();
}

int main(void) {
#ifndef FIRST_OUTPUT
  // Setting up the stream and the heap would be most of the steps.
  putchar('\n');
#endif
  __asm__ volatile("int3");
  caller();
  __asm__ volatile("int3");
}
