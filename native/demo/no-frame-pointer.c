// Built without frame pointers: a frame-pointer walk skips this code's caller, and never knows.
#include "demo.h"

static inline __attribute__((always_inline)) uint64_t hash_window(uint64_t state) {
  SCRAMBLE(state, 20000);
  return state;
}

static FRAME uint64_t find_matches(uint64_t state) {
  SCRAMBLE(state, 60000);
  return state;
}

uint64_t compress_without_frame_pointer(uint64_t state) {
  return find_matches(hash_window(state)) + 1;
}
