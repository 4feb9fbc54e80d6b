// Adds up weights, for electron/engine/profile/views. Sums are made in a fixed order, as those of
// fractions depend on it.
#pragma once

#include "callees.h"
#include "results.h"

namespace unspool::profiles {

// Joins the `Ends` that follow the tree's size. Negative nodes and sums of zero are left out.
inline Napi::Value SumByNode(const Napi::CallbackInfo& info) {
  const auto for_each = [&](auto visit) {
    for (size_t part = 1; part < info.Length(); part++) {
      const auto nodes = SpanIn<int32_t>(info[part], "nodes");
      const auto weights = SpanIn<double>(info[part], "weights");
      const Napi::Value mask = info[part].As<Napi::Object>().Get("chosen");
      const bool takes_all = mask.IsUndefined();
      const Bytes chosen = takes_all ? Bytes() : ToSpan<uint8_t>(mask);
      for (size_t at = 0; at < nodes.size(); at++)
        if ((takes_all || chosen[at]) && weights[at] != 0 && nodes[at] >= 0)
          visit(nodes[at], weights[at]);
    }
  };
  NodeSet used(ToInteger(info[0]));
  for_each([&](int32_t node, double) { used.Add(node); });
  std::vector<int32_t> nodes(used.Number());
  std::vector<double> sums(nodes.size());
  for_each([&](int32_t node, double weight) {
    const size_t number = used.NumberOf(node);
    nodes.at(number) = node;
    sums[number] += weight;
  });
  size_t kept = 0;
  for (size_t at = 0; at < nodes.size(); at++) {
    if (sums[at] == 0) continue;
    nodes[kept] = nodes[at];
    sums[kept++] = sums[at];
  }
  nodes.resize(kept);
  sums.resize(kept);
  return ToEnds(info.Env(), nodes, sums);
}

// In place. Returns the sum of the roots.
inline Napi::Value AddToParents(const Napi::CallbackInfo& info) {
  const Nodes nodes(info[0]);
  const auto total = ToSpan<double>(info[1]);
  double sum = 0;
  for (int32_t node = total.size(); node-- > 0;) {
    const int32_t parent = nodes.ParentOf(node);
    (parent < 0 ? sum : total[parent]) += total[node];
  }
  return Napi::Number::New(info.Env(), sum);
}

// Fills the `Children` of bulk.ts.
inline void LinkChildren(const Napi::CallbackInfo& info) {
  const Nodes nodes(info[0]);
  const auto first = SpanIn<int32_t>(info[1], "first"), next = SpanIn<int32_t>(info[1], "next");
  std::fill(first.begin(), first.end(), -1);
  for (int32_t node = 0; node < nodes.size(); node++) {
    const int32_t parent = nodes.ParentOf(node);
    int32_t& newest = first[parent < 0 ? nodes.size() : parent];
    next[node] = newest;
    newest = node;
  }
}

// Counts no stack twice for one function.
inline void SumByFunction(const Napi::CallbackInfo& info) {
  const Nodes nodes(info[0]);
  const auto self = SpanIn<double>(info[1], "self"), total = SpanIn<double>(info[1], "total");
  const auto selves = SpanIn<double>(info[2], "self"), totals = SpanIn<double>(info[2], "total");
  const auto heaviest = SpanIn<int32_t>(info[2], "node");
  const int32_t callee = IntegerIn(info[3], "callersOf"), caller = IntegerIn(info[3], "calleesOf");
  const auto function_of = [&](int32_t node) {
    const int32_t own = nodes.LabelOf(node), parent = nodes.ParentOf(node);
    if (callee < 0 && caller < 0) return own;
    if (parent < 0) return -1;
    return own == callee ? nodes.LabelOf(parent) : nodes.LabelOf(parent) == caller ? own : -1;
  };

  const Callees callees(nodes);
  std::vector<int32_t> on_path(heaviest.size());
  std::vector<double> most(heaviest.size());
  // A node to enter, or the complement of a function to leave.
  std::vector<int32_t> pending;
  const auto descend = [&](int32_t node) {
    const size_t start = pending.size();
    callees.ForEach(node, [&](int32_t child) { pending.push_back(child); });
    std::reverse(pending.begin() + start, pending.end());
  };
  for (descend(-1); !pending.empty();) {
    const int32_t node = pending.back();
    pending.pop_back();
    if (node < 0) {
      on_path[~node]--;
      continue;
    }
    if (const int32_t id = function_of(node); id >= 0) {
      selves[id] += self[node];
      if (on_path.at(id)++ == 0) totals[id] += total[node];
      if (heaviest[id] < 0 || total[node] > most[id]) heaviest[id] = node, most[id] = total[node];
      pending.push_back(~id);
    }
    descend(node);
  }
}

}  // namespace unspool::profiles
