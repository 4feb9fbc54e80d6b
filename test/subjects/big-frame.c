// main > big > spin, with BYTES of locals in big.
#include "subject.h"

#ifndef STRIDE
#define STRIDE 1024
#endif

FRAME void spin(void) { SPIN(1L << 60); }

FRAME void big(void) {
  volatile char locals[BYTES];
  for (int at = 0; at < BYTES; at += STRIDE) locals[at] = 1;
  spin();
  (void)locals[0];
}

int main(void) {
  announce();
  big();
  KEEP_FRAME();
}
