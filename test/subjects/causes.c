// main > innocent > the function that its argument names. All else keeps a frame pointer.
#include <signal.h>
#include <string.h>

#include "subject.h"

typedef void Function(void);
Function frameless, roomy_leaf, no_pointer, recursive, clobbering, pointing_at_local, slow_prologue,
    slow_epilogue, switching, wrong_table, stale_table;

FRAME void spin(void) {
  // Without a local on the stack, gcc would make no frame.
  volatile char local[256];
  local[0] = 0;
  SPIN(1L << 60);
}

FRAME void handler(int number) {
  (void)number;
  spin();
  KEEP_FRAME();
}

FRAME void interrupted(void) {
  signal(SIGILL, handler);
  __asm__ volatile("ud2");
}

FRAME void descend(int depth) {
  depth > 0 ? descend(depth - 1) : spin();
  KEEP_FRAME();
}

FRAME void deep(void) { descend(200); }

FRAME void innocent(Function* next) {
  next();
  KEEP_FRAME();
}

int main(int argc, char** argv) {
#define CASE(name) \
  { #name, name }
  const struct {
    const char* name;
    Function* function;
  } cases[] = {CASE(spin),          CASE(frameless),   CASE(roomy_leaf),        CASE(no_pointer),
               CASE(recursive),     CASE(clobbering),  CASE(pointing_at_local), CASE(slow_prologue),
               CASE(slow_epilogue), CASE(interrupted), CASE(switching),         CASE(deep),
               CASE(wrong_table),   CASE(stale_table)};
  announce();
  for (unsigned i = 0; argc > 1 && i < sizeof cases / sizeof cases[0]; i++) {
    if (strcmp(argv[1], cases[i].name) == 0) innocent(cases[i].function);
  }
}
