// A sample as the walker takes it, from a file of either kind. See process/samples/sample.ts.
#pragma once

#include "handle.h"

namespace unspool {

constexpr size_t kMostRegisters = 33;
constexpr size_t kLongestChain = 8192;
enum Abi : uint32_t { kNoRegisters, kBits32, kBits64 };

struct Sample {
  double time = 0;
  double period = 1;
  double pid = 0;
  double tid = 0;
  double label_set = 0;
  uint32_t event = 0;
  uint32_t abi = kNoRegisters;
  bool in_kernel = false;
  bool has_runtime_words = false;
  // By DWARF number.
  Span<uint64_t> registers;
  Bytes stack;
  Span<uint64_t> kernel_chain;
  // Only a perf.data's samples have the chain itself.
  Span<uint64_t> user_chain;
  size_t user_depth = 0;
};

class SampleSource : public Handle {
 public:
  // Takes the arrays that it needs during one call from JavaScript.
  virtual void Borrow(const Napi::Value&) {}
  // Valid until the next call. Null for a sample that only JavaScript can read.
  virtual const Sample* At(size_t index) = 0;
};

}  // namespace unspool
