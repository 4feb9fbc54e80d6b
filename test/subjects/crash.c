// Two threads wait in thread_main > wait_here, and the first is in main > descend (N times) >
// bottom. The arguments are N and what happens there: wait, crash, or crash into a handler on
// another stack.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "subject.h"

static const char* ending;
static volatile int waiting;

FRAME void wait_here(void) {
  __atomic_add_fetch(&waiting, 1, __ATOMIC_SEQ_CST);
  SPIN(1L << 60);
}

FRAME void* thread_main(void* nothing) {
  wait_here();
  KEEP_FRAME();
  return nothing;
}

FRAME void handler(int number) {
  if (number) abort();
}

static inline __attribute__((always_inline)) void fault(void) { *(volatile int*)8 = 0; }

FRAME void bottom(void) {
  if (strcmp(ending, "wait") != 0) fault();
  announce();
  for (;;) pause();
}

FRAME void descend(long levels) {
  volatile char room[200];
  room[0] = 0;
  if (levels > 1)
    descend(levels - 1);
  else
    bottom();
  room[1] = room[0];
}

int main(int argc, char** argv) {
  static char other_stack[1 << 16];
  pthread_t thread;
  ending = argv[argc - 1];
  if (strcmp(ending, "handle") == 0) {
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
  }
  for (int i = 0; i < 2; i++) pthread_create(&thread, 0, thread_main, 0);
  while (waiting < 2) usleep(1000);
  descend(atol(argv[1]));
  return waiting;
}
