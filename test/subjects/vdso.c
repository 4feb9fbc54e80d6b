// main > ask_time > clock_gettime > the vDSO
#include <time.h>

#include "subject.h"

FRAME void ask_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  KEEP_FRAME();
}

int main(void) {
  announce();
  for (;;) ask_time();
}
