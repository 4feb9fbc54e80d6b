// main > shapes::Grid<int>::fill(int) > f, whose name is also a mangled type.
#include "subject.h"

extern "C" FRAME void f() { SPIN(1L << 60); }

namespace shapes {
template <typename Cell>
struct Grid {
  FRAME void fill(Cell) {
    f();
    KEEP_FRAME();
  }
};
}  // namespace shapes

int main() {
  announce();
  shapes::Grid<int>().fill(1);
  KEEP_FRAME();
}
