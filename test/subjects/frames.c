// One function for each way of treating the frame pointer, when the compiler may omit it.
#include <alloca.h>

#include "subject.h"

long other(long value);

FRAME long leaf(long value) { return value + 1; }

FRAME long modest(long value) { return other(value) + 1; }

FRAME long variable(long value) { return other((long)alloca(value)) + 1; }

// Keeps more values across calls than there are registers for.
FRAME long greedy(long a) {
  long b = other(a), c = other(b), d = other(c), e = other(d), f = other(e), g = other(f);
  long h = other(g), i = other(h), j = other(i), k = other(j), l = other(k), m = other(l);
  return other(other(other(other(other(other(other(m) + a) + b + c) + d + e) + f + g) + h + i) +
               j) +
         k + l + m;
}
