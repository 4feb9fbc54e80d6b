// main > outer > code written at run time. With an argument, that code sets up no frame.
#include <string.h>
#include <sys/mman.h>

#include "subject.h"

FRAME void outer(void (*code)(void)) {
  code();
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  // push %rbp; mov %rsp, %rbp; jmp .
  static const unsigned char kCode[] = {0x55, 0x48, 0x89, 0xe5, 0xeb, 0xfe};
  char* page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, kCode, sizeof kCode);
  mprotect(page, 4096, PROT_READ | PROT_EXEC);
  announce();
  outer((void (*)(void))(page + (argc > 1 ? 4 : 0)));
  return !argv;
}
