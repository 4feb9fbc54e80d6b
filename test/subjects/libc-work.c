// Three threads spend their time in qsort, snprintf, malloc, memcpy and strtod.
// With -DSTEPPED, main sorts and parses between two breakpoints, for the stepper.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "subject.h"

static volatile double sink;

FRAME static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

FRAME void sort(int count) {
  int numbers[count];
  for (int i = 0; i < count; i++) numbers[i] = i * 7919 % 101;
  qsort(numbers, count, sizeof *numbers, compare);
  KEEP_FRAME();
}

FRAME void print(int count) {
  char text[64];
  for (int i = 0; i < count; i += 3) snprintf(text, sizeof text, "%d %g", i, i + 0.5);
  KEEP_FRAME();
}

FRAME void copy(int count) {
  char* block = malloc(count * 128);
  memcpy(block, block + count * 64, count * 64);
  __asm__ volatile("" ::"r"(block) : "memory");
  free(block);
  KEEP_FRAME();
}

FRAME void parse(int count) {
  for (int i = 0; i < count; i += 3) sink = strtod("2.5e3", 0);
}

FRAME void work(int count) {
  sort(count);
  print(count);
  for (int i = 0; i < count; i += 3) copy(count);
  parse(count);
  KEEP_FRAME();
}

FRAME static void* worker(void* unused) {
  for (;;) work(90);
  return unused;
}

int main(void) {
#ifdef STEPPED
  __asm__ volatile("int3");
  sort(3);
  parse(1);
  __asm__ volatile("int3");
#endif
  pthread_t thread;
  for (int i = 0; i < 2; i++) pthread_create(&thread, 0, worker, 0);
  announce();
  for (;;) work(90);
}
