// With two libraries: runs one under `first`, unloads it, and runs the other under `second`, at
// the same address. With one: runs it for ever.
#include <dlfcn.h>
#include <stdio.h>

#include "subject.h"

typedef void (*Run)(void);

FRAME void first(Run run) {
  run();
  KEEP_FRAME();
}

FRAME void second(Run run) {
  run();
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW);
  Run run = (Run)dlsym(library, "run");
  announce();
  do first(run);
  while (argc < 3);
  dlclose(library);
  Run other = (Run)dlsym(dlopen(argv[2], RTLD_NOW), "run");
  second(other);
  puts(other == run ? "same address" : "another address");
}
