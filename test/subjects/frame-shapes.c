// Every shape of frame that compilers make, run once between two breakpoints, for the stepper.
#include "subject.h"

static volatile int sink;

FRAME void touch(volatile char* byte) { *byte = 1; }

FRAME void variable(int size) {
  char buffer[size];
  touch(buffer);
  KEEP_FRAME();
}

FRAME void realigned(void) {
  _Alignas(64) char buffer[64];
  touch(buffer);
  KEEP_FRAME();
}

FRAME void realigned_and_variable(int size, long b, long c, long d, long e, long f, long on_stack) {
  _Alignas(64) char fixed[64];
  char buffer[size];
  touch(fixed);
  touch(buffer);
  sink = b + c + d + e + f + on_stack;
}

FRAME void probed(void) {
  char buffer[24000];
  touch(buffer);
  KEEP_FRAME();
}

FRAME void red_zone(void) {
  volatile char buffer[40];
  buffer[sink & 7] = 0;
  sink = buffer[0];
}

FRAME void shrink_wrapped(int size) {
  if (size == 0) return;
  variable(size);
  sink = size;
}

FRAME __attribute__((cold)) void complain(void) { sink = 0; }

FRAME __attribute__((noreturn)) void never(void) {
  for (;;) sink++;
}

FRAME void cases(int which) {
  char byte;
  touch(&byte);
  switch (which) {
    case 0:
      red_zone();
      break;
    case 1:
      realigned();
      break;
    case 2:
      shrink_wrapped(0);
      break;
    case 3:
      shrink_wrapped(24);
      break;
    case 4:
      realigned_and_variable(24, 1, 2, 3, 4, 5, 6);
      break;
    case 5:
      probed();
      break;
    case 6:
      complain();
      sink = 6;
      break;
    case 9:
      never();
  }
  sink = which;
}

// Nothing calls these two directly, so without symbols nothing marks their starts.
FRAME static void tail_called(int count) {
  for (int which = 0; which < count; which++) cases(which);
  KEEP_FRAME();
}

FRAME static void pointed_at(int count) { tail_called(count + 1); }

static void (*volatile pointer)(int) = pointed_at;

int main(void) {
  __asm__ volatile("int3");
  pointer(7);
  __asm__ volatile("int3");
  return 0;
}
