// main > caller > relay, which a library supplies > spin.
#include "subject.h"

void relay(void (*next)(void));

FRAME void spin(void) {
  volatile char local[256];
  local[0] = 0;
  SPIN(1L << 60);
}

#ifdef BARE_CALLER
__attribute__((optimize("omit-frame-pointer")))
#endif
FRAME void
caller(void) {
  relay(spin);
  KEEP_FRAME();
}

int main(void) {
  announce();
  caller();
  KEEP_FRAME();
}
