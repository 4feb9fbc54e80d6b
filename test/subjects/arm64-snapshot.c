// main > level1 > level2 > level3 > snapshot, which writes out its registers and its stack.
#include "subject.h"

unsigned long registers[33];

void snapshot(void);

__asm__(
    ".text\n"
    ".type snapshot, %function\n"
    "snapshot: .cfi_startproc\n"
    "adrp x1, registers; add x1, x1, :lo12:registers\n"
    "stp x19, x20, [x1, #152]; stp x29, x30, [x1, #232]\n"
    "mov x2, sp; adr x3, .; stp x2, x3, [x1, #248]\n"
    "mov x0, #1; mov x2, #264; mov x8, #64; svc #0\n"  // write
    "mov x0, #1; mov x1, sp; mov x2, #1024; svc #0\n"
    "mov x0, #0; mov x8, #94; svc #0\n"  // exit_group
    ".cfi_endproc\n"
    ".size snapshot, .-snapshot\n");

FRAME void level3(void) {
  snapshot();
  KEEP_FRAME();
}

FRAME void level2(int size) {
  volatile char buffer[size];
  buffer[0] = 0;
  level3();
  (void)buffer[0];
}

FRAME void level1(void) {
  level2(40);
  KEEP_FRAME();
}

int main(void) {
  level1();
  KEEP_FRAME();
}
