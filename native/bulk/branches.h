// Finds all that looks like a call or a long jump in some code, even within other instructions.
// A find is two words: its offset, doubled and with 1 added for a call, and its target's offset.
#pragma once

#include <algorithm>

#include "arrays.h"

namespace unspool {

class BranchFinder {
 public:
  // Only those that lead from `lowest` up to `highest` are kept.
  BranchFinder(Bytes code, int64_t lowest, int64_t highest, Span<int32_t> found)
      : code_(code),
        lowest_(std::max<int64_t>(lowest, INT32_MIN)),
        highest_(std::min<int64_t>(highest, INT32_MAX)),
        found_(found) {}

  // Both return the number of words that they wrote.
  size_t SearchArm64() {
    for (size_t at = 0; at + 4 <= code_.size(); at += 4) {
      const auto word = Load<uint32_t>(code_, at);
      if ((word >> 26 & 0x1f) != 5) continue;
      Add(at, at + int64_t{static_cast<int32_t>(word << 6) >> 4}, word >> 31);
    }
    return length_;
  }

  size_t SearchX86() {
    size_t at = 0;
    for (; at + kBlockBytes + kLongest <= code_.size(); at += kBlockBytes) {
      for (uint64_t hits = OpcodesInBlock(at); hits != 0; hits &= hits - 1)
        AddX86(at + __builtin_ctzll(hits));
    }
    for (; at + 1 < code_.size(); at++)
      if (IsPlain(code_[at]) || IsConditional(code_[at], code_[at + 1])) AddX86(at);
    return length_;
  }

 private:
  using Lanes [[gnu::vector_size(16)]] = uint8_t;
  static constexpr size_t kBlockBytes = 64, kLongest = 6;
  static constexpr uint8_t kCall = 0xe8, kJump = 0xe9, kEscape = 0x0f, kConditional = 0x80;

  // Both are for one byte, or for a vector of them.
  template <typename T>
  static auto IsPlain(T first) -> decltype(first == first) {
    return (first | 1) == kJump;
  }

  template <typename T>
  static auto IsConditional(T first, T second) -> decltype(first == second) {
    return (first == kEscape) & ((second & 0xf0) == kConditional);
  }

  // A bit for each byte. In a narrow search, a distance's third byte rules out most branches.
  uint64_t OpcodesInBlock(size_t at) const {
    const Bytes block = code_.Part(at, kBlockBytes + kLongest);
    const int64_t least = (lowest_ - static_cast<int64_t>(at + block.size())) >> 16;
    const int64_t most = (highest_ - static_cast<int64_t>(at)) >> 16;
    const uint8_t low = least, width = std::clamp<int64_t>(most - least, 0, UINT8_MAX);
    uint64_t hits = 0;
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kBlockBytes; lane += sizeof(Lanes)) {
      const auto ahead = [&](size_t offset) { return Load<Lanes>(block, lane + offset); };
      const auto matches = (IsPlain(ahead(0)) & (ahead(3) - low <= width)) |
                           (IsConditional(ahead(0), ahead(1)) & (ahead(4) - low <= width));
      uint64_t halves[2];
      memcpy(halves, &matches, sizeof halves);
      hits |= (TopBits(halves[0]) | TopBits(halves[1]) << 8) << lane;
    }
    return hits;
  }

  static uint64_t TopBits(uint64_t bytes) {
    return (bytes & 0x8080808080808080) * 0x0002040810204081 >> 56;
  }

  void AddX86(size_t at) {
    const size_t end = at + 5 + (code_[at] == kEscape);
    if (end > code_.size()) return;
    const int64_t distance = Load<int32_t>(code_, end - 4);
    if (distance != 0) Add(at, end + distance, code_[at] == kCall);
  }

  // It writes in any case, as the processor could not foresee a test.
  void Add(size_t at, int64_t target, bool is_call) {
    found_[length_] = static_cast<int32_t>(2 * at + is_call);
    found_[length_ + 1] = static_cast<int32_t>(target);
    length_ += 2 * ((target >= lowest_) & (target < highest_));
  }

  const Bytes code_;
  const int64_t lowest_, highest_;
  const Span<int32_t> found_;
  size_t length_ = 0;
};

// Copies the finds that lead from `lowest` up to `highest`, and returns the number of words.
inline size_t SelectBranches(Span<int32_t> finds, int64_t lowest, int64_t highest,
                             Span<int32_t> selected) {
  const uint64_t width = highest - lowest;
  size_t length = 0;
  for (size_t at = 1; at < finds.size(); at += 2) {
    if (static_cast<uint64_t>(finds[at] - lowest) >= width) continue;
    selected[length++] = finds[at - 1];
    selected[length++] = finds[at];
  }
  return length;
}

}  // namespace unspool
