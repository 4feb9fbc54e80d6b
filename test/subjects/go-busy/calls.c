// clang-format off
//go:build cgo
// +build cgo

// clang-format on
// c_outer calls c_inner, and then back into Go.
#include <pthread.h>

void calledBack(void);

__attribute__((noinline)) void c_inner(void) {
  for (volatile int turn = 0; turn < 40000; turn++) {
  }
}

__attribute__((noinline)) void c_outer(void) {
  c_inner();
  calledBack();
  __asm__ volatile("");
}

static void* c_thread(void* unused) {
  for (int turn = 0; turn < 100; turn++) c_outer();
  return unused;
}

void c_start_thread(void) {
  pthread_t thread;
  pthread_create(&thread, 0, c_thread, 0);
  pthread_join(thread, 0);
}
