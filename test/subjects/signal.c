// main > faulting, whose first instruction traps into handler > spin.
// With "above" or "below", the handler has its own stack. With "bare", the trampoline has no CFI.
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

#include "spinning-handler.h"

enum { kStackBytes = 20 << 10, kHasRestorer = 0x04000000 };

void faulting(void);
void bare_trampoline(void);

// A lookup one byte back from the trap would find `before`, whose rule is another.
__asm__(
    ".text\n"
    ".type before, @function\n"
    "before: .cfi_startproc; .cfi_def_cfa_offset 800; nop; .cfi_endproc\n"
    ".size before, .-before\n"
    ".type faulting, @function\n"
    "faulting: .cfi_startproc; ud2; .cfi_endproc\n"
    ".size faulting, .-faulting\n"
    ".type bare_trampoline, @function\n"
    "bare_trampoline: movq $15, %rax; syscall\n"
    ".size bare_trampoline, .-bare_trampoline\n");

int main(int argc, char** argv) {
  static char below[kStackBytes];
  char above[kStackBytes];
  // The kernel's copy of the stack would end at an untouched page.
  memset(above, 0, sizeof above);
  const char* mode = argc > 1 ? argv[1] : "";
  stack_t stack = {.ss_sp = strcmp(mode, "above") == 0 ? above : below, .ss_size = kStackBytes};
  if (strcmp(mode, "above") == 0 || strcmp(mode, "below") == 0) sigaltstack(&stack, 0);

  if (strcmp(mode, "bare") == 0) {
    unsigned long action[] = {(unsigned long)handler, kHasRestorer, (unsigned long)bare_trampoline,
                              0};
    syscall(SYS_rt_sigaction, SIGILL, action, 0, 8);
  } else {
    sigaction(SIGILL, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
  }
  faulting();
  KEEP_FRAME();
}
