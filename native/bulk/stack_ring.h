// One thread's stack words, indexed by address. See process/file/sample-layout.ts.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "arrays.h"

namespace unspool {

class StackRing {
 public:
  // `words` is a power of two. Pages that no copy covers take no memory.
  explicit StackRing(size_t words) {
    void* memory =
        mmap(nullptr, 8 * words, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    bytes_ = {static_cast<uint8_t*>(memory), 8 * words};
  }

  StackRing& operator=(StackRing&& other) {
    std::swap(bytes_, other.bytes_);
    std::swap(used_, other.used_);
    std::swap(turn_, other.turn_);
    return *this;
  }

  ~StackRing() { munmap(bytes_.begin(), bytes_.size()); }

  size_t words() const { return bytes_.size() / 8; }

  // Returns the slot at which a copy from that stack pointer starts.
  size_t Cover(uint64_t stack_pointer, size_t count) {
    // An empty ring may be turned at will. With the stack's top at its end, few copies wrap.
    if (used_.first > used_.second) turn_ = stack_pointer / 8 + count;
    const size_t first = (stack_pointer / 8 - turn_) & (words() - 1);
    used_ = {std::min(used_.first, first), std::max(used_.second, first + count)};
    return first;
  }

  void Write(size_t slot, Bytes from) {
    // Most runs are of a word or two, for which a call would cost more than the copy.
    if (from.size() <= kShortRunBytes) {
      uint8_t* const ring = bytes_.begin();
      const size_t last = words() - 1;
      for (size_t at = 0; at < from.size() / 8; at++)
        memcpy(ring + 8 * ((slot + at) & last), from.begin() + 8 * at, 8);
      return;
    }
    const auto [head, tail] = Parts(slot, from.size() / 8);
    std::copy_n(from.begin(), head.size(), head.begin());
    std::copy_n(from.begin() + head.size(), tail.size(), tail.begin());
  }

  // In place, unless the words wrap around.
  Bytes Read(size_t slot, size_t count, std::vector<uint8_t>* unwrapped) const {
    const auto [head, tail] = Parts(slot, count);
    if (tail.size() == 0) return head;
    unwrapped->assign(head.begin(), head.end());
    unwrapped->insert(unwrapped->end(), tail.begin(), tail.end());
    return {unwrapped->data(), unwrapped->size()};
  }

  void Clear() {
    if (used_.first < used_.second) {
      const auto [head, tail] = Parts(used_.first, std::min(words(), used_.second - used_.first));
      std::fill(head.begin(), head.end(), 0);
      std::fill(tail.begin(), tail.end(), 0);
    }
    used_ = {SIZE_MAX, 0};
  }

 private:
  static constexpr size_t kShortRunBytes = 128;

  std::pair<Bytes, Bytes> Parts(size_t slot, size_t count) const {
    const size_t start = slot & (words() - 1), head = std::min(count, words() - start);
    return {bytes_.Part(8 * start, 8 * head), bytes_.Part(0, 8 * (count - head))};
  }

  Bytes bytes_;
  size_t turn_ = 0;
  // The end may lie beyond the last slot, for a copy that wraps.
  std::pair<size_t, size_t> used_{SIZE_MAX, 0};
};

}  // namespace unspool
