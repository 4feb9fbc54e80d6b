// Each file of this folder that JavaScript calls adds its own functions to the addon.
#pragma once

#include <napi.h>

#include <vector>

namespace unspool {

class BulkExports {
 public:
  using Adder = void (*)(Napi::Env env, Napi::Object exports);

  explicit BulkExports(Adder adder) { All().push_back(adder); }

  static std::vector<Adder>& All() {
    static std::vector<Adder> all;
    return all;
  }
};

}  // namespace unspool
