// Each thread spins in a function of its own, so a stack tells which labels it must have.
// With an argument, a module offset, it prints where the set is and the word there instead.
#include "custom-labels.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "subject.h"

#define TEXT(literal) \
  { sizeof(literal) - 1, literal }

// A null key marks a free place, and of two labels with one key the first counts.
static const struct label FIRST[] = {{TEXT("trace"), TEXT("one")},
                                     {{5, NULL}, TEXT("freed")},
                                     {TEXT("tenant"), TEXT("acme")},
                                     {TEXT("trace"), TEXT("shadowed")}};
static const struct label SECOND[] = {{TEXT("trace"), TEXT("two")}, {TEXT("unused"), TEXT("x")}};

FRAME void first(void) {
  for (;;) SPIN(1000);
}

FRAME void second(void) {
  for (;;) SPIN(1000);
}

FRAME void unlabelled(void) {
  for (;;) SPIN(1000);
}

FRAME void unreadable(void) {
  for (;;) SPIN(1000);
}

// A page that was never touched is not in memory, and a sampler cannot bring it there.
static void *run_unreadable(void *unused) {
  const char *absent = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const struct label labels[] = {{TEXT("trace"), {3, absent}}, {TEXT("trace"), TEXT("shadowed")}};
  use_labels(&(struct label_set){labels, 2, 2});
  unreadable();
  KEEP_FRAME();
  return unused;
}

static void *run_first(void *unused) {
  use_labels(&(struct label_set){FIRST, 4, 4});
  first();
  KEEP_FRAME();
  return unused;
}

static void *run_second(void *unused) {
  use_labels(&(struct label_set){SECOND, 1, 2});
  second();
  KEEP_FRAME();
  return unused;
}

int main(int count, char **arguments) {
  if (count > 1) {
    const long offset = set_offset();
    return printf("%ld %ld\n", offset, word_in_module(atol(arguments[1]))) < 0;
  }
  pthread_t thread;
  pthread_create(&thread, NULL, run_first, NULL);
  pthread_create(&thread, NULL, run_second, NULL);
  pthread_create(&thread, NULL, run_unreadable, NULL);
  announce();
  unlabelled();
}
