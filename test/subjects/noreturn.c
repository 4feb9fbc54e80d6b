// main > doomed > forever. The return address in doomed is the first byte of bystander.
#include "subject.h"

FRAME __attribute__((noreturn)) void forever(void) {
  for (;;) SPIN(1000);
}

FRAME void doomed(void) { forever(); }

FRAME int bystander(int value) { return value + 1; }

int main(int argc, char** argv) {
  announce();
  doomed();
  return bystander(argc) + !argv;
}
