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
    const uint32_t mixed = parent * 0x9e3779b1u ^ label * 0x85ebca6bu;
    const size_t mask = slots_.size() - 1;
    size_t slot = (mixed ^ mixed >> 15) & mask;
    for (; slots_[slot] != 0; slot = (slot + 1) & mask)
      if (Is(slots_[slot] - 1, parent, label)) return slots_[slot] - 1;
    if (!HasRoom(1)) OutOfBounds();
    hashed_++;
    slots_[slot] = size_ + 1;
    return Add(parent, label);
  }

 private:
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
