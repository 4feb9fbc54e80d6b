// main > spawn > vfork, during which glibc keeps the return address in rdi.
#include <sys/wait.h>

#include "subject.h"

FRAME void spawn(void) {
  if (vfork() == 0) _exit(0);
  wait(0);
}

int main(void) {
  for (int count = 0; count < 3000; count++) spawn();
}
