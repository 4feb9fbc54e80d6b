// Merges stacks by function, for electron/engine/profile/views/named-stacks.ts.
#pragma once

#include "callees.h"
#include "results.h"
#include "tree.h"

namespace unspool::profiles {

// The functions of each label. See electron/engine/profile/views/label-lists.ts.
class FunctionLists {
 public:
  explicit FunctionLists(const Napi::Value& lists)
      : starts_(SpanIn<int32_t>(lists, "starts")),
        ids_(SpanIn<int32_t>(lists.As<Napi::Object>().Get("numbers"), "values")) {}

  static uint32_t PlaceOf(int32_t label) { return static_cast<uint32_t>(label) << 1 ^ label >> 31; }

  bool Has(int32_t label) const {
    return PlaceOf(label) < starts_.size() && starts_[PlaceOf(label)] != 0;
  }

  // With many locations, finding a list misses the cache twice.
  void Prefetch(int32_t soon, int32_t later) const {
    __builtin_prefetch(&starts_[PlaceOf(later)]);
    __builtin_prefetch(&ids_[starts_[PlaceOf(soon)] - 1]);
  }

  Span<int32_t> Of(int32_t label) const {
    const size_t start = starts_[PlaceOf(label)];
    return ids_.Part(start, ids_[start - 1]);
  }

 private:
  const Span<int32_t> starts_, ids_;
};

// From a start to the view's end: every root, and the first stack of each label that has no list.
inline Napi::Value StacksToName(const Napi::CallbackInfo& info) {
  const Nodes stacks(info[0]);
  const FunctionLists lists(info[2]);
  std::vector<bool> seen;
  std::vector<int32_t> found;
  for (int32_t stack = ToInteger(info[1]); stack < stacks.size(); stack++) {
    const int32_t label = stacks.LabelOf(stack);
    if (stacks.ParentOf(stack) >= 0) {
      if (lists.Has(label)) continue;
      const size_t place = FunctionLists::PlaceOf(label);
      if (place >= seen.size()) seen.resize(2 * place + 1);
      if (seen[place]) continue;
      seen[place] = true;
    }
    found.push_back(stack);
  }
  return ToTypedArray(info.Env(), found);
}

// Returns the first stack for which the tree had no room, or the view's end.
inline Napi::Value MergeStacks(const Napi::CallbackInfo& info) {
  const Nodes stacks(info[0]);
  const FunctionLists lists(info[2]);
  Tree tree(info[3]);
  const auto node_of_stack = SpanIn<int32_t>(info[4], "nodeOfStack");
  const auto inlined = SpanIn<uint8_t>(info[4], "inlined");
  const int32_t all_hidden = IntegerIn(info[4], "allHidden");
  int32_t stack = ToInteger(info[1]);
  for (; stack < stacks.size(); stack++) {
    if (stack + 16 < stacks.size())
      lists.Prefetch(stacks.LabelOf(stack + 8), stacks.LabelOf(stack + 16));
    const Span<int32_t> ids = lists.Of(stacks.LabelOf(stack));
    if (!tree.HasRoom(ids.size() + 1)) break;
    const int32_t parent = stacks.ParentOf(stack);
    int32_t node = parent < 0 ? -1 : node_of_stack[parent];
    for (size_t depth = 0; depth < ids.size(); depth++) {
      const int32_t size = tree.size();
      node = tree.Child(node, ids[depth]);
      // The rest stay zero, and their pages untouched.
      if (depth > 0 && node == size) inlined[node] = 1;
    }
    if (node < 0) tree.Child(-1, all_hidden);
    node_of_stack[stack] = node;
  }
  return Napi::Number::New(info.Env(), stack);
}

}  // namespace unspool::profiles
