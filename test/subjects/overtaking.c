// Runs `early` until it gets SIGUSR1, and `late` from then on.
#include <signal.h>

#include "subject.h"

static volatile sig_atomic_t is_late;

static void move_on(int signal) { is_late = 1; }

FRAME void early(void) {
  while (!is_late) SPIN(1000);
}

FRAME void late(void) {
  for (;;) KEEP_FRAME();
}

int main(void) {
  signal(SIGUSR1, move_on);
  announce();
  early();
  late();
}
