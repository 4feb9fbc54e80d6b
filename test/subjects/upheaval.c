// Says that it runs, waits for a byte, and then does what its first argument names:
//
//   brief COUNT       runs that many threads, four at a time, for half a millisecond each
//   crowd COUNT MS    runs that many threads at once, until they have used that much CPU time
//   exec PROGRAM      has a second thread exec the program
//   leaderless        lets the main thread exit while a second one spins
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "subject.h"

enum { kAtATime = 4, kMostThreads = 1000 };

static FRAME void burn(clockid_t clock, long microseconds) {
  for (struct timespec used = {0, 0}; used.tv_sec * 1000000 + used.tv_nsec / 1000 < microseconds;) {
    SPIN(20000);
    clock_gettime(clock, &used);
  }
}

FRAME void* brief(void* nothing) {
  burn(CLOCK_THREAD_CPUTIME_ID, 500);
  KEEP_FRAME();
  return nothing;
}

FRAME void* crowd(void* milliseconds) {
  burn(CLOCK_PROCESS_CPUTIME_ID, 1000 * atol(milliseconds));
  KEEP_FRAME();
  return 0;
}

FRAME void* before_exec(void* command) {
  burn(CLOCK_THREAD_CPUTIME_ID, 100000);
  execv(*(char**)command, command);
  exit(1);
}

FRAME void* survivor(void* nothing) {
  burn(CLOCK_THREAD_CPUTIME_ID, 400000);
  KEEP_FRAME();
  return nothing;
}

static void run(int count, void* (*work)(void*), void* argument) {
  pthread_t threads[kMostThreads];
  for (int at = 0; at < count; at++) {
    if (at == kMostThreads || pthread_create(&threads[at], 0, work, argument) != 0) exit(1);
  }
  for (int at = 0; at < count; at++) pthread_join(threads[at], 0);
}

int main(int argc, char** argv) {
  char byte;
  announce();
  if (argc < 2 || read(0, &byte, 1) != 1) return 1;
  if (strcmp(argv[1], "brief") == 0) {
    for (int left = atoi(argv[2]); left > 0; left -= kAtATime) run(kAtATime, brief, 0);
  }
  if (strcmp(argv[1], "crowd") == 0) run(atoi(argv[2]), crowd, argv[3]);
  if (strcmp(argv[1], "exec") == 0) run(1, before_exec, argv + 2);
  if (strcmp(argv[1], "leaderless") == 0) {
    pthread_t thread;
    pthread_create(&thread, 0, survivor, 0);
    pthread_exit(0);
  }
}
