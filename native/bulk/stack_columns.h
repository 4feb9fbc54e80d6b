// Writes samples into a profile's columns, and their stacks into its tree.
#pragma once

#include "sample.h"
#include "tree.h"

namespace unspool {

// As a store into an Int32Array would.
inline int32_t Wrapped(double value) {
  return value < 0x1p64 ? static_cast<uint32_t>(static_cast<uint64_t>(value)) : 0;
}

class StackColumns {
 public:
  StackColumns(const Napi::Value& columns, const Napi::Value& tree)
      : tree_(tree),
        incomplete_(IntegerIn(columns, "incomplete")),
        no_parent_(IntegerIn(columns, "noParent")),
        stack_(SpanIn<int32_t>(columns, "stack")),
        event_(SpanIn<int32_t>(columns, "event")),
        label_set_(SpanIn<int32_t>(columns, "labelSet")),
        pid_(SpanIn<int32_t>(columns, "pid")),
        tid_(SpanIn<int32_t>(columns, "tid")),
        time_(SpanIn<double>(columns, "time")),
        period_(SpanIn<double>(columns, "period")) {}

  // `frames` are site ids, leaf first. False if there is no room.
  bool Write(size_t row, const Sample& sample, const std::vector<int32_t>& frames,
             bool is_incomplete) {
    if (!tree_.HasRoom(1 + frames.size())) return false;
    stack_[row] = Intern(frames, is_incomplete);
    event_[row] = sample.event;
    label_set_[row] = Wrapped(sample.label_set);
    pid_[row] = Wrapped(sample.pid);
    tid_[row] = Wrapped(sample.tid);
    time_[row] = sample.time;
    period_[row] = sample.period;
    return true;
  }

 private:
  struct Level {
    int32_t label, node;
  };

  int32_t Intern(const std::vector<int32_t>& frames, bool is_incomplete) {
    int32_t node = no_parent_;
    size_t level = 0;
    bool is_as_before = true;
    const auto descend = [&](int32_t label) {
      is_as_before = is_as_before && level < path_.size() && path_[level].label == label;
      if (!is_as_before) {
        path_.resize(level);
        path_.push_back({label, tree_.Child(node, label)});
      }
      node = path_[level++].node;
    };
    if (is_incomplete) descend(incomplete_);
    std::for_each(frames.rbegin(), frames.rend(), descend);
    return node;
  }

  Tree tree_;
  // The label at the base of a stack that is incomplete, and the parent of every base.
  const int32_t incomplete_, no_parent_;
  const Span<int32_t> stack_, event_, label_set_, pid_, tid_;
  const Span<double> time_, period_;
  // The last stack, from its root, as most of the next is the same.
  std::vector<Level> path_;
};

}  // namespace unspool
