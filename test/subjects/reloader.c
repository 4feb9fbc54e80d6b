// Loads two libraries in turn, at one address: one runs under `first`, and the other under
// `second`. usage: LIBRARY LIBRARY TURNS, where -1 is for ever
#include <dlfcn.h>
#include <stdlib.h>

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
  if (argc < 4) return 2;
  announce();
  for (long turn = 0; turn != atol(argv[3]); turn++) {
    void* library = dlopen(argv[1 + turn % 2], RTLD_NOW);
    if (!library) return 1;
    (turn % 2 ? second : first)((Run)dlsym(library, "run"));
    dlclose(library);
  }
}
