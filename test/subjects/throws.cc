// Exceptions that pass destructors, are thrown again, and leave the function that is watched.
#include <stdexcept>

#include "subject.h"

extern "C" void late_push();

namespace shapes {

struct Guard {
  FRAME ~Guard() { late_push(); }
};

template <typename T>
FRAME T fail(T depth) {
  Guard guard;
  if (depth == 0) throw std::runtime_error("deep");
  return fail(depth - 1) + 1;
}

FRAME void pass_on() {
  try {
    fail(1);
  } catch (...) {
    throw;
  }
}

}  // namespace shapes

int main() {
  try {
    shapes::pass_on();
  } catch (const std::exception&) {
    late_push();
  }
}
