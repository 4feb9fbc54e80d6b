// What the subjects share. Each runs until it is killed, or has used a minute of CPU time.
#pragma once

#include <sys/time.h>
#include <unistd.h>

// Keeps a function whole, under its own name.
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

// After a call, keeps it from becoming a jump.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

#define SPIN(count) \
  for (volatile long turn = 0; turn < (count); turn++) KEEP_FRAME()

// Tells the test that the steady state has begun.
static inline __attribute__((always_inline)) void announce(void) {
  const struct itimerval limit = {.it_interval = {0, 0}, .it_value = {60, 0}};
  setitimer(ITIMER_PROF, &limit, 0);
  if (write(1, "running\n", 8) != 8) _exit(1);
}
