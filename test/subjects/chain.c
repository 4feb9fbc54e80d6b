// main > level1 > level2 > level3 > leaf. The work is short, so prologues and epilogues are hit.
#include <alloca.h>

#include "subject.h"

volatile long sink;

FRAME long leaf(long value) {
  for (int i = 0; i < 8; i++) sink += value;
  return sink;
}

// Saves many registers, and has two returns.
FRAME long level3(long value) {
  long a = leaf(value), b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d);
  if (value & 1) return a + b + c + d + e;
  return a * b * c * d * e * leaf(e);
}

// Its frame has no fixed size, so it is described by rbp.
FRAME long level2(long value) {
  volatile char* buffer = alloca(16 + (value & 255));
  buffer[0] = (char)value;
  return level3(value) + buffer[0];
}

// Realigning the stack as well takes DWARF expressions.
FRAME long level1(long value) {
  volatile long aligned[8] __attribute__((aligned(64)));
  volatile char* buffer = alloca(16 + (value & 63));
  aligned[0] = buffer[0] = (char)value;
  return level2(value) + aligned[0];
}

int main(void) {
#ifdef STEPPED
  __asm__ volatile("int3");
  level1(2);
  level1(3);
  __asm__ volatile("int3");
#else
  announce();
  for (long value = 0;; value++) level1(value);
#endif
}
