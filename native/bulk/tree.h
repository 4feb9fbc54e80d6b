// Adds to a PrefixTree of electron/engine/support/prefix-tree.ts, in the arrays that it lends.
#pragma once

#include "arrays.h"

namespace unspool {

class Tree {
 public:
  explicit Tree(const Napi::Value& lent)
      : parents_(SpanIn<int32_t>(lent, "parents")),
        labels_(SpanIn<int32_t>(lent, "labels")),
        slots_(SpanIn<int32_t>(lent, "slots")),
        size_(SpanIn<int32_t>(lent, "counts")[0]),
        hashed_(SpanIn<int32_t>(lent, "counts")[1]) {}

  int32_t size() const { return size_; }
  int32_t ParentOf(int32_t node) const { return parents_[node]; }
  int32_t LabelOf(int32_t node) const { return labels_[node]; }

  // Only JavaScript can make more, so a caller that finds none returns.
  bool HasRoom(size_t nodes) const {
    return size_ + nodes <= std::min(parents_.size(), labels_.size()) &&
           2 * (hashed_ + nodes) <= slots_.size();
  }

  int32_t Child(int32_t parent, int32_t label) {
    const int32_t next = parent + 1;
    if (parent >= 0 && next == size_) return Add(parent, label);
    if (parent >= 0 && Is(next, parent, label)) return next;
    const size_t slot = SlotFor(parent, label);
    if (slots_[slot] != 0) return slots_[slot] - 1;
    if (!HasRoom(1)) OutOfBounds();
    hashed_++;
    slots_[slot] = size_ + 1;
    return Add(parent, label);
  }

  // For slots that are new and empty.
  void FillSlots() {
    for (int32_t node = 0; node < size_; node++) {
      const int32_t parent = parents_[node];
      if (parent >= 0 && parent + 1 == node) continue;
      size_t slot = FirstSlotFor(parent, labels_[node]);
      while (slots_[slot] != 0) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = node + 1;
    }
  }

 private:
  size_t FirstSlotFor(int32_t parent, int32_t label) const {
    const uint32_t mixed = parent * 0x9e3779b1u ^ label * 0x85ebca6bu;
    return (mixed ^ mixed >> 15) & (slots_.size() - 1);
  }

  size_t SlotFor(int32_t parent, int32_t label) const {
    size_t slot = FirstSlotFor(parent, label);
    while (slots_[slot] != 0 && !Is(slots_[slot] - 1, parent, label))
      slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  bool Is(int32_t node, int32_t parent, int32_t label) const {
    return parents_[node] == parent && labels_[node] == label;
  }

  int32_t Add(int32_t parent, int32_t label) {
    parents_[size_] = parent;
    labels_[size_] = label;
    return size_++;
  }

  const Span<int32_t> parents_, labels_, slots_;
  int32_t& size_;
  int32_t& hashed_;
};

}  // namespace unspool
