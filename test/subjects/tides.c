// Its stack is in turn shallow enough for a copy of 8 KB, and a little too deep for one.
// With STRANGER, another caller comes between, whose stacks are always too deep.
// usage: tides CPU_MILLISECONDS
#include <stdlib.h>
#include <time.h>

#include "subject.h"

// Brief, so that a whole stack is among the nearest samples however slow the machine is.
FRAME void at_bottom(void) { SPIN(200000); }

FRAME void for_stranger(void) { SPIN(100000); }

static void (*volatile bottom)(void) = at_bottom;

FRAME void wide(int is_deep) {
  volatile char room[is_deep ? 5000 : 1];
  room[0] = 1;
  bottom();
  room[0] = room[0];
}

FRAME void tide(int is_deep) {
  wide(is_deep);
  KEEP_FRAME();
}

FRAME void roomy(int is_deep) {
  volatile char room[5000];
  room[0] = 1;
  tide(is_deep);
  room[1] = room[0];
}

FRAME void stranger(void) {
  bottom = for_stranger;
  roomy(1);
  bottom = at_bottom;
}

FRAME void regular(int is_deep) {
  roomy(is_deep);
  KEEP_FRAME();
}

// The kernel ends its copy at a page that was never used, and one may fit inside either room.
FRAME void touch_stack(void) {
  volatile char room[16384];
  for (size_t at = 0; at < sizeof room; at += 1024) room[at] = 1;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  touch_stack();
  for (int turn = 0; clock() < atoi(argv[1]) * (CLOCKS_PER_SEC / 1000); turn++) {
    regular(turn % 2);
#ifdef STRANGER
    stranger();
#endif
  }
}
