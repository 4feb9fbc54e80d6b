// handler > spin, for the subjects that trap.
#pragma once

#include "subject.h"

FRAME void spin(void) { SPIN(1L << 60); }

FRAME void handler(int number) {
  (void)number;
  announce();
  spin();
  KEEP_FRAME();
}
