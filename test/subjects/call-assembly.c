// main > outer > the function that ENTRY names, from handwritten.s
#include "subject.h"

void ENTRY(void);

FRAME void outer(void) {
  ENTRY();
  KEEP_FRAME();
}

int main(void) {
  announce();
  outer();
  KEEP_FRAME();
}
