// The custom-labels ABI, version 1.
#pragma once

#include <stddef.h>

struct text {
  size_t length;
  const char *bytes;
};

struct label {
  struct text key, value;
};

struct label_set {
  const struct label *labels;
  size_t count, capacity;
};

void use_labels(const struct label_set *set);

// The truth about the set's place: from the thread pointer, and the word at a module offset.
long set_offset(void);
long word_in_module(long offset);
