// main > descend, as many times over as its argument says > spin.
#include <stdlib.h>

#include "subject.h"

FRAME void spin(void) {
  announce();
  SPIN(1L << 60);
}

FRAME void descend(int depth) {
  volatile char local[100];
  local[0] = 0;
  depth > 1 ? descend(depth - 1) : spin();
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  descend(argc > 1 ? atoi(argv[1]) : 1);
  KEEP_FRAME();
}
