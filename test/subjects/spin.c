// main > outer > SPINNER, which builds may rename. It is static, so stripping leaves it nameless.
#include "subject.h"

#ifndef SPINNER
#define SPINNER spin
#endif

FRAME void exported_neighbour(void) { KEEP_FRAME(); }

static FRAME void SPINNER(void) { SPIN(1L << 60); }

FRAME void outer(void) {
  SPINNER();
  KEEP_FRAME();
}

int main(void) {
  announce();
  outer();
  KEEP_FRAME();
}
