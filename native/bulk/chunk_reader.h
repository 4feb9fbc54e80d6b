// Reads the numbers in one chunk of a capture. Damage becomes an error with an `offset`.
#pragma once

#include <algorithm>

#include "arrays.h"

namespace unspool {

class ChunkReader {
 public:
  void Rewind() { at_ = 0; }

  void Use(const Napi::Value& content) {
    env_ = content.Env();
    bytes_ = ToSpan<uint8_t>(content);
  }

  [[noreturn, gnu::cold]] void Fail(const char* problem) const {
    Napi::Error error = Napi::Error::New(env_, problem);
    error.Set("offset", Napi::Number::New(env_, at_));
    throw error;
  }

  Bytes Take(uint64_t count) {
    if (at_ + count > bytes_.size()) Fail("a record ends too early");
    at_ += count;
    return {bytes_.begin() + at_ - count, count};
  }

  uint64_t Word() { return Load<uint64_t>(Take(8), 0); }

  // Rounded above 2^53, as JavaScript would have it.
  double Number() { return Whole(); }

  // Capped far above any limit, so that sums and multiples of it cannot overflow.
  uint64_t Count() { return std::min<uint64_t>(Whole(), uint64_t{1} << 48); }

  double Zigzag() {
    const uint64_t value = Whole();
    return value & 1 ? -1.0 * (value >> 1) - 1 : 1.0 * (value >> 1);
  }

 private:
  uint64_t Whole() {
    if (at_ < bytes_.size() && bytes_[at_] < 0x80) return bytes_[at_++];
    return LongWhole();
  }

  [[gnu::noinline]] uint64_t LongWhole() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = Take(1)[0];
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    Fail("a variable-length number is longer than 64 bits");
  }

  napi_env env_ = nullptr;
  Bytes bytes_;
  size_t at_ = 0;
};

}  // namespace unspool
