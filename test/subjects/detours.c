// Correct code that leaves the straight path of calls and returns. The first argument names a
// function to run. Each calls PROBE at the far end of its detour, to show that it was followed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

#include "subject.h"

#ifndef PROBE
#define PROBE late_push
#endif

enum { kThreads = 4, kCalls = 25, kStackBytes = 64 << 10 };

void PROBE(void);

static char** arguments;
static sigjmp_buf landing;
static ucontext_t home, coroutine;
static int pipe_ends[2];

FRAME void probe(void) {
  PROBE();
  KEEP_FRAME();
}

FRAME void recurse(int depth) {
  depth > 0 ? recurse(depth - 1) : probe();
  KEEP_FRAME();
}

FRAME void recursion(void) {
  for (int i = 0; i < 3; i++) recurse(5);
}

static void* work(void* unused) {
  for (int i = 0; i < kCalls; i++) probe();
  return unused;
}

FRAME void threads(void) {
  pthread_t ids[kThreads];
  for (int i = 0; i < kThreads; i++) pthread_create(&ids[i], 0, work, 0);
  for (int i = 0; i < kThreads; i++) pthread_join(ids[i], 0);
}

static void on_signal(int number) {
  probe();
  if (number == SIGUSR2) siglongjmp(landing, 1);
  if (number == SIGALRM && write(pipe_ends[1], "", 1) != 1) abort();
}

static void skip_instruction(int number, siginfo_t* info, void* context) {
  ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

static void handle(int number, int flags) {
  sigaction(number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags}, 0);
}

FRAME void signals(void) {
  char other[kStackBytes];
  sigaltstack(&(stack_t){.ss_sp = other, .ss_size = sizeof other}, 0);
  handle(SIGUSR1, 0);
  raise(SIGUSR1);
  handle(SIGUSR1, SA_ONSTACK);
  raise(SIGUSR1);
  handle(SIGUSR2, SA_ONSTACK);
  if (sigsetjmp(landing, 1) == 0) raise(SIGUSR2);
  handle(SIGTRAP, 0);
  __asm__ volatile("int3; int3");
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = skip_instruction, .sa_flags = SA_SIGINFO},
            0);
  __asm__ volatile("ud2");
  probe();
}

// The read is restarted after the handler, and the sleep after a signal that has none.
FRAME void restarts(void) {
  char byte;
  if (pipe(pipe_ends) != 0) abort();
  handle(SIGALRM, SA_RESTART);
  ualarm(200000, 0);
  if (read(pipe_ends[0], &byte, 1) != 1) abort();
  signal(SIGALRM, SIG_IGN);
  ualarm(50000, 0);
  if (usleep(200000) != 0) abort();
  probe();
}

static void count_tick(int number) { probe(); }

// Stepped, the handler takes longer than the timer's period.
FRAME void ticking(void) {
  signal(SIGALRM, count_tick);
  ualarm(100, 100);
  SPIN(500);
  ualarm(0, 0);
}

FRAME void dive(int depth) {
  if (depth == 0) siglongjmp(landing, 1);
  if (depth > 0) dive(depth - 1);
  KEEP_FRAME();
}

FRAME void jumps(void) {
  for (volatile int i = 0; i < 3; i++) {
    if (sigsetjmp(landing, 0) == 0) dive(4);
    probe();
  }
}

static void take_turns(void) {
  probe();
  swapcontext(&coroutine, &home);
  probe();
}

FRAME void switch_away(void) {
  swapcontext(&home, &coroutine);
  probe();
}

FRAME void coroutines(void) {
  char stack[kStackBytes];
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  coroutine.uc_link = &home;
  makecontext(&coroutine, take_turns, 0);
  switch_away();
  switch_away();
}

static void await_success(void) {
  int status;
  if (wait(&status) < 0 || status != 0) abort();
}

FRAME void children(void) {
  if (fork() == 0) probe(), _exit(0);
  await_success();
  if (vfork() == 0) probe(), _exit(0);
  await_success();
  probe();
}

FRAME void execs(void) {
  char* again[] = {arguments[0], "probe", 0};
  pid_t pid;
  posix_spawn(&pid, again[0], 0, 0, again, environ);
  await_success();
  execv(again[0], again);
}

FRAME void clocks(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  printf("%ld\n", (long)time(0));
  probe();
}

// glibc does this with assembly whose table is wrong.
FRAME void decimals(void) {
  if (strtod("1.234567890123456789e-30", 0) == 0) abort();
}

FRAME void plugins(void) {
  for (int i = 0; i < 2; i++) {
    void* library = dlopen(arguments[2], RTLD_NOW);
    ((void (*)(void))dlsym(library, "in_plugin"))();
    dlclose(library);
  }
}

static void* spin(void* unused) {
  for (;;) probe();
  return unused;
}

// Two processes of two threads each, which ignore Ctrl-C. Neither spins until both ids are out.
FRAME void forever(void) {
  signal(SIGINT, SIG_IGN);
  alarm(60);
  if (pipe(pipe_ends) != 0) abort();
  const pid_t child = fork();
  char byte;
  if (child == 0) alarm(60);
  if (child != 0) dprintf(1, "pid %d\npid %d\n", getpid(), child);
  child != 0 ? write(pipe_ends[1], "", 1) : read(pipe_ends[0], &byte, 1);
  pthread_t id;
  pthread_create(&id, 0, spin, 0);
  spin(0);
}

int main(int argc, char** argv) {
  arguments = argv;
  if (argc > 1) {
    ((void (*)(void))dlsym(RTLD_DEFAULT, argv[1]))();
  } else {
    threads();
    coroutines();
    children();
  }
}
