// Spends much of its time in the PLT, calling a library's empty function.
#include "subject.h"

void nothing(void);

int main(void) {
  announce();
  for (;;) nothing();
}
