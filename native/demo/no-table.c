// Built without unwind tables: only a guess gets past this code.
#include "demo.h"

uint64_t checksum_without_table(uint64_t state) {
  SCRAMBLE(state, 30000);
  return state;
}
