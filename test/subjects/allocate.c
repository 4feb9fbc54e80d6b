// For other profilers to watch: main > keep > malloc, main > churn > malloc, and main > work >
// spin.
#include <stdlib.h>

#include "subject.h"

void* volatile kept;

FRAME void keep(int size) {
  kept = malloc(size);
  KEEP_FRAME();
}

FRAME void churn(int size) {
  kept = malloc(size);
  free(kept);
}

FRAME void spin(void) { SPIN(200000000); }

FRAME void work(void) {
  spin();
  KEEP_FRAME();
}

int main(void) {
  for (int i = 0; i < 1000; i++) keep(30000);
  for (int i = 0; i < 500; i++) churn(7000);
  for (int i = 0; i < 20000; i++) keep(100 + i % 7);
  work();
  KEEP_FRAME();
}
