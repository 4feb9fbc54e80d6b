// Built without frame pointers: a frame-pointer walk skips this code's caller, and never knows.
#include "demo.h"

static FRAME uint64_t find_matches(uint64_t state) { return scramble(state, 60000); }

uint64_t compress_without_frame_pointer(uint64_t state) {
  return find_matches(scramble(state, 20000)) + 1;
}
