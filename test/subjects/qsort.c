// main > sort > libc's qsort > compare
#include <stdlib.h>

#include "subject.h"

FRAME int compare(const void* left, const void* right) {
  SPIN(100000);
  return *(const int*)left - *(const int*)right;
}

FRAME void sort(void) {
  int values[] = {3, 1, 4, 1, 5, 9, 2, 6};
  qsort(values, 8, sizeof values[0], compare);
  KEEP_FRAME();
}

int main(void) {
  announce();
  for (;;) sort();
}
