#pragma once

#include <cstring>

namespace unspool {

// In the text of a `stat` file, the field with this number in proc(5), from 3 on.
inline const char* StatField(const char* text, int number) {
  // The second field is a name, which may hold anything.
  const char* at = strrchr(text, ')');
  for (int field = 2; at && field < number; field++) at = strchr(at + 1, ' ');
  return at ? at + 1 : "";
}

}  // namespace unspool
