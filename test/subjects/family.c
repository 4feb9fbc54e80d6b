// Has a thread and a child from the start. When a byte arrives, it makes one more thread, forks,
// and has a second fork exec its argument.
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>

#include "subject.h"

#define WORKER(name)                \
  FRAME void* name(void* nothing) { \
    prctl(PR_SET_NAME, #name);      \
    SPIN(1L << 60);                 \
    return nothing;                 \
  }

WORKER(early_thread)
WORKER(late_thread)
WORKER(early_child)
WORKER(late_child)

static int is_new_child(void) { return fork() == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0; }

int main(int argc, char** argv) {
  pthread_t thread;
  char byte;
  if (is_new_child()) early_child(0);
  pthread_create(&thread, 0, early_thread, 0);
  announce();
  if (argc < 2 || read(0, &byte, 1) != 1) return 1;
  pthread_create(&thread, 0, late_thread, 0);
  if (is_new_child()) late_child(0);
  if (is_new_child()) execv(argv[1], argv + 1);
  pause();
}
