// A JIT with a jitdump in the current folder. It runs `first`, then `second` at the same address,
// and then moves `second`. Each is called from its own function, which tells the true name.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "subject.h"

// push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
static const unsigned char kCode[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                      0xcf, 0x75, 0xfb, 0x5d, 0xc3};
static FILE* dump;

static void put32(uint32_t value) { fwrite(&value, 4, 1, dump); }
static void put64(uint64_t value) { fwrite(&value, 8, 1, dump); }

static void put_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  put64(now.tv_sec * 1000000000ull + now.tv_nsec);
}

static void begin(uint32_t kind, size_t body) { put32(kind), put32(16 + body), put_time(); }

static void load(char* at, const char* name, uint64_t index, uint32_t line) {
  memcpy(at, kCode, sizeof kCode);
  begin(2, 16 + 16 + sizeof "made.src");
  put64((uint64_t)at), put64(1), put64((uint64_t)at), put32(line), put32(0);
  fwrite("made.src", sizeof "made.src", 1, dump);
  begin(0, 40 + strlen(name) + 1 + sizeof kCode);
  put32(getpid()), put32(getpid()), put64((uint64_t)at), put64((uint64_t)at);
  put64(sizeof kCode), put64(index);
  fwrite(name, strlen(name) + 1, 1, dump);
  fwrite(kCode, sizeof kCode, 1, dump);
}

static void move(char* from, char* to, uint64_t index) {
  memcpy(to, from, sizeof kCode);
  begin(1, 48);
  put32(getpid()), put32(getpid()), put64((uint64_t)to), put64((uint64_t)from);
  put64((uint64_t)to), put64(sizeof kCode), put64(index);
}

#define CALLER(name)                                                    \
  FRAME void name(char* code) {                                         \
    for (clock_t end = clock() + CLOCKS_PER_SEC / 12; clock() < end;) { \
      ((void (*)(long))code)(1000000);                                  \
    }                                                                   \
  }

CALLER(run_first)
CALLER(run_second)
CALLER(run_moved)

int main(void) {
  char name[32];
  snprintf(name, sizeof name, "jit-%d.dump", getpid());
  dump = fopen(name, "w+");
  put32(0x4a695444), put32(1), put32(40), put32(62), put32(0), put32(getpid()), put_time(),
      put64(0);
  mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
  char* page =
      mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  load(page, "first", 1, 11);
  run_first(page);
  load(page, "second", 2, 22);
  run_second(page);
  move(page, page + 256, 2);
  run_moved(page + 256);
  return fclose(dump);
}
