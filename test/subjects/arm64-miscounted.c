// main > probe, three times. It takes a signal and calls late_push, whose table is wrong once.
#include <signal.h>

#include "subject.h"

void late_push(void);

__asm__(
    ".text\n"
    ".type late_push, %function\n"
    "late_push: .cfi_startproc\n"
    "sub sp, sp, #16\n"
    "mov x0, #3\n"  // The table says that sp has moved only after this.
    ".cfi_def_cfa_offset 16\n"
    "add sp, sp, #16; .cfi_def_cfa_offset 0\n"
    "ret; .cfi_endproc\n"
    ".size late_push, .-late_push\n");

FRAME void handler(int number) { SPIN(number); }

FRAME void probe(void) {
  raise(SIGUSR1);
  late_push();
  KEEP_FRAME();
}

int main(void) {
  signal(SIGUSR1, handler);
  for (int turn = 0; turn < 3; turn++) probe();
}
