// main > outer > faulting, whose first instruction traps into handler > spin.
// faulting has no frame, so its caller is known only from the x30 that the kernel saved.
#include <signal.h>

#include "spinning-handler.h"

void faulting(void);

// A lookup one byte back from the trap would find `before`, whose rule is another.
__asm__(
    ".text\n"
    ".type before, %function\n"
    "before: .cfi_startproc; .cfi_def_cfa_offset 800; nop; .cfi_endproc\n"
    ".size before, .-before\n"
    ".type faulting, %function\n"
    "faulting: .cfi_startproc; udf #0; .cfi_endproc\n"
    ".size faulting, .-faulting\n");

FRAME void outer(void) {
  faulting();
  KEEP_FRAME();
}

int main(void) {
  signal(SIGILL, handler);
  outer();
  KEEP_FRAME();
}
