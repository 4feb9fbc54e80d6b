// A library: run > WORK, for a while.
#include "subject.h"

FRAME void WORK(void) { SPIN(30000000); }

FRAME void run(void) {
  WORK();
  KEEP_FRAME();
}
