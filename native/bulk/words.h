// Numbers the distinct pieces of a profile, such as the names of frames, so that JavaScript has to
// read each only once.
#pragma once

#include <string>
#include <string_view>

#include "results.h"

namespace unspool::profiles {

struct Range {
  size_t start, end;
};

class Words : public Handle {
 public:
  static Napi::Value Create(const Napi::CallbackInfo& info) {
    return Wrap(info.Env(), std::make_unique<Words>());
  }

  std::vector<int32_t> NumbersOf(Bytes bytes, const std::vector<Range>& ranges) {
    const auto word = [&](size_t at) {
      const Bytes piece = bytes.Part(ranges[at].start, ranges[at].end - ranges[at].start);
      return std::string_view(reinterpret_cast<const char*>(piece.begin()), piece.size());
    };
    std::vector<uint32_t> hashes(ranges.size() + 2 * kAhead);
    for (size_t at = 0; at < ranges.size(); at++)
      hashes[at] = std::hash<std::string_view>()(word(at));
    std::vector<int32_t> numbers(ranges.size());
    for (size_t at = 0; at < ranges.size(); at++) {
      // A large table misses the cache twice for each word.
      __builtin_prefetch(&SlotAt(hashes[at + 2 * kAhead]));
      __builtin_prefetch(text_.data() + SlotAt(hashes[at + kAhead]).start);
      numbers[at] = NumberOf(word(at), hashes[at], ranges[at]);
    }
    return numbers;
  }

  // The start and the end of each word that is new since the last time.
  Napi::Value TakeFresh(Napi::Env env) {
    const Napi::Value ranges = ToTypedArray(env, fresh_);
    fresh_.clear();
    return ranges;
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t number = -1;
    uint32_t start = 0, size = 0;
  };
  static constexpr size_t kAhead = 8;

  Slot& SlotAt(size_t at) { return slots_[at & (slots_.size() - 1)]; }

  int32_t NumberOf(std::string_view word, uint32_t hash, Range range) {
    Slot& slot = Find(hash, [&](const Slot& other) {
      return std::string_view(text_.data() + other.start, other.size) == word;
    });
    if (slot.number >= 0) return slot.number;
    if (text_.size() + word.size() > UINT32_MAX) OutOfBounds();
    slot = {hash, count_, static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(word.size())};
    text_ += word;
    fresh_.push_back(range.start);
    fresh_.push_back(range.end);
    if (2 * static_cast<size_t>(count_) > slots_.size()) Grow();
    return count_++;
  }

  // The slot that matches, or else a free one.
  template <typename Matches>
  Slot& Find(uint32_t hash, Matches matches) {
    for (size_t at = hash;; at++) {
      Slot& slot = SlotAt(at);
      if (slot.number < 0 || (slot.hash == hash && matches(slot))) return slot;
    }
  }

  void Grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old)
      if (slot.number >= 0) Find(slot.hash, [](const Slot&) { return false; }) = slot;
  }

  std::string text_;
  int32_t count_ = 0;
  std::vector<Slot> slots_ = std::vector<Slot>(256);
  std::vector<uint32_t> fresh_;
};

}  // namespace unspool::profiles
