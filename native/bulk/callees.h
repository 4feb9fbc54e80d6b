// Reads a PrefixTree from its roots down.
#pragma once

#include <algorithm>
#include <vector>

#include "arrays.h"

namespace unspool::profiles {

// A set of nodes, which can number its members in rising order.
class NodeSet {
 public:
  explicit NodeSet(size_t size) : words_(size / 64 + 1) {}

  void Add(size_t node) { words_.at(node / 64) |= Bit(node); }
  bool Has(size_t node) const { return words_.at(node / 64) & Bit(node); }

  // To be called after the last `Add`. Returns how many members there are.
  size_t Number() {
    uint32_t count = 0;
    before_.reserve(words_.size());
    for (const uint64_t word : words_) {
      before_.push_back(count);
      if (word != 0) count += __builtin_popcountll(word);
    }
    return count;
  }

  size_t NumberOf(size_t node) const {
    return before_.at(node / 64) + __builtin_popcountll(words_[node / 64] & (Bit(node) - 1));
  }

 private:
  static uint64_t Bit(size_t node) { return uint64_t{1} << node % 64; }

  std::vector<uint64_t> words_;
  std::vector<uint32_t> before_;
};

// What `PrefixTree.view` gives. A parent is below its children, so every walk upward ends.
class Nodes {
 public:
  explicit Nodes(const Napi::Value& view)
      : parents_(SpanIn<int32_t>(view, "parents")), labels_(SpanIn<int32_t>(view, "labels")) {}

  int32_t size() const { return parents_.size(); }
  int32_t LabelOf(int32_t node) const { return labels_[node]; }

  // -1 for a root.
  int32_t ParentOf(int32_t node) const {
    const int32_t parent = parents_[node];
    if (parent >= node) OutOfBounds();
    return std::max(parent, -1);
  }

 private:
  const Span<int32_t> parents_, labels_;
};

// Most nodes of a large tree come straight after their parents. Only the others are listed, so
// memory grows with the number of stacks, and not with their depth.
class Callees {
 public:
  explicit Callees(const Nodes& nodes) : nodes_(nodes), forks_(nodes.size() + 1) {
    std::vector<int32_t> others;
    for (int32_t node = 0; node < nodes.size(); node++) {
      if (nodes.ParentOf(node) == node - 1) continue;
      others.push_back(node);
      forks_.Add(nodes.ParentOf(node) + 1);
    }
    first_.assign(forks_.Number(), -1);
    links_.reserve(others.size());
    for (const int32_t node : others) {
      int32_t& first = first_[forks_.NumberOf(nodes.ParentOf(node) + 1)];
      links_.push_back({node, first});
      first = links_.size() - 1;
    }
  }

  bool HasAny(int32_t node) const { return IsFollowed(node) || forks_.Has(node + 1); }
  bool HasOnlyNext(int32_t node) const { return IsFollowed(node) && !forks_.Has(node + 1); }

  // The newest first. Those of -1 are the roots.
  template <typename Visit>
  void ForEach(int32_t node, Visit visit) const {
    if (forks_.Has(node + 1)) {
      for (int32_t at = first_[forks_.NumberOf(node + 1)]; at >= 0; at = links_[at].next)
        visit(links_[at].node);
    }
    if (IsFollowed(node)) visit(node + 1);
  }

 private:
  struct Link {
    int32_t node, next;
  };

  bool IsFollowed(int32_t node) const {
    return node + 1 < nodes_.size() && nodes_.ParentOf(node + 1) == node;
  }

  const Nodes nodes_;
  NodeSet forks_;
  std::vector<int32_t> first_;
  std::vector<Link> links_;
};

}  // namespace unspool::profiles
