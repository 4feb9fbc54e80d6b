// Makes very many mappings, remappings or processes. Usage: MODE COUNT FOLDER [LIBRARIES]
// FOLDER has alpha.so and beta.so, which are plugin.c under two names, and 0.so onwards.
// `first` only ever runs alpha, and `second` only beta, though both are at the same address.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "subject.h"

enum { kPage = 4096, kCode = PROT_READ | PROT_EXEC, kFlipped = 1000 };

static const char* folder;
static void (*run)(void);
static int files[2];
static char* page;
static off_t offset;

FRAME void first(void) {
  run();
  KEEP_FRAME();
}

FRAME void second(void) {
  run();
  KEEP_FRAME();
}

static const char* path_of(const char* name) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/%s.so", folder, name);
  return path;
}

static void* load(const char* name) {
  void* library = dlopen(path_of(name), RTLD_NOW);
  if (!library) exit(1);
  return library;
}

static char* map(void* at, size_t size, int protection, int file) {
  const int flags = MAP_PRIVATE | (at ? MAP_FIXED : 0) | (file < 0 ? MAP_ANONYMOUS : 0);
  char* memory = mmap(at, size, protection, flags, file, file < 0 ? 0 : offset);
  if (memory == MAP_FAILED) exit(1);
  return memory;
}

static void call(long which) { which % 2 ? second() : first(); }

static void swap(long which) {
  map(page, kPage, kCode, files[which % 2]);
  call(which);
}

// A JIT's pages, and pieces of a library, with gaps so that the kernel joins none.
static void scatter(long count) {
  char* room = map(0, 2 * count * kPage, PROT_NONE, -1);
  for (long at = count; at-- > 0;) map(room + 2 * at * kPage, kPage, kCode, at % 2 ? files[1] : -1);
}

// As a JIT does that never has a page both writable and executable.
static void flip(long count) {
  char* room = map(0, 2 * kFlipped * kPage, PROT_NONE, -1);
  for (long at = 0; at < count; at++) {
    char* flipped = room + 2 * (at % kFlipped) * kPage;
    mprotect(flipped, kPage, PROT_READ | PROT_WRITE);
    mprotect(flipped, kPage, kCode);
    first();
  }
}

static void spawn(const char* mode, long count) {
  const int remaps = strcmp(mode, "fork-map") == 0;
  for (long at = 0; at < count; at++) {
    if (remaps)
      for (int turn = 0; turn < 3; turn++) swap(at + turn);
    if (fork() == 0) {
      call(remaps ? at : 0);
      if (remaps) map(0, kPage, kCode, -1), swap(at + 1);
      if (strcmp(mode, "fork-exec") == 0) execl("/bin/true", "true", NULL);
      _exit(0);
    }
    wait(0);
  }
}

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const char* mode = argv[1];
  const long count = atol(argv[2]);
  folder = argv[3];
  for (int at = 0; argc > 4 && at < atoi(argv[4]); at++) {
    char name[16];
    snprintf(name, sizeof name, "%d", at);
    load(name);
  }
  Dl_info library;
  run = (void (*)(void))dlsym(load("alpha"), "run");
  dladdr((void*)run, &library);
  page = (char*)((uintptr_t)run / kPage * kPage);
  offset = page - (char*)library.dli_fbase;
  files[0] = open(path_of("alpha"), O_RDONLY);
  files[1] = open(path_of("beta"), O_RDONLY);

  if (strcmp(mode, "scatter") == 0 || strcmp(mode, "hold") == 0) scatter(count);
  announce();
  if (strcmp(mode, "hold") == 0)
    for (;;) first();
  if (strcmp(mode, "flip") == 0) flip(count);
  if (strncmp(mode, "fork", 4) == 0) spawn(mode, count);
  if (strcmp(mode, "swap") == 0)
    for (long at = 0; at < count; at++) swap(at);
  return 0;
}
