// main > outer > middle (inlined) > inner (inlined) > leaf. Tests know its line numbers.
#include "subject.h"

#define INLINED static inline __attribute__((always_inline))

static FRAME void leaf(void) { SPIN(1L << 60); }

INLINED void inner(void) { leaf(); }

INLINED void middle(void) { inner(); }

static FRAME void outer(void) {
  middle();
  KEEP_FRAME();
}

int main(void) {
  announce();
  outer();
  KEEP_FRAME();
}
