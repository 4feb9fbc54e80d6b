// Defines the ABI's symbols, in a library or as part of a program.
#include "custom-labels.h"

#ifndef ABI_VERSION
#define ABI_VERSION 1
#endif
#ifndef ALIGNMENT
#define ALIGNMENT 8
#endif

const int custom_labels_abi_version = ABI_VERSION;
__thread const struct label_set *custom_labels_current_set;

// Other thread-local data, of an awkward size, moves the set.
__thread char neighbour[13] __attribute__((aligned(ALIGNMENT))) = "neighbour";

extern const char __ehdr_start[] __attribute__((visibility("hidden")));

void use_labels(const struct label_set *set) { custom_labels_current_set = set; }

long set_offset(void) {
  return (char *)&custom_labels_current_set - (char *)__builtin_thread_pointer();
}

long word_in_module(long offset) { return *(const long *)(__ehdr_start + offset); }
