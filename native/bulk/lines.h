// Orders and writes a line for each stack, for electron/engine/profile/export/stack-lines.ts.
#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include "callees.h"
#include "frame_texts.h"

namespace unspool::profiles {

// Sorts the lines without making any, and joins those of the same text.
class LineOrder {
 public:
  LineOrder(const Nodes& nodes, const FrameTexts& texts, Span<int32_t> ends, Span<double> weights)
      : nodes_(nodes), texts_(texts), callees_(nodes), ends_(nodes.size()) {
    for (const int32_t node : ends) ends_.Add(node);
    ends_.Number();
    for (BranchOut({-1}); !pending_.empty();) {
      const bool is_line = pending_.back().is_line;
      const std::vector<int32_t>& alike = TakeAlike();
      if (!is_line) {
        BranchOut(alike);
        continue;
      }
      leaves.push_back(alike[0]);
      sums.push_back(0);
      for (const int32_t node : alike) sums.back() += weights[ends_.NumberOf(node)];
    }
  }

  std::vector<int32_t> leaves;
  std::vector<double> sums;

 private:
  // A node's own line, or all those of its callees.
  struct Branch {
    std::string_view key;
    int32_t node;
    bool is_line;
    bool is_like_next;
  };

  void Add(int32_t node, bool is_line) {
    pending_.push_back({texts_.Of(nodes_.LabelOf(node), is_line), node, is_line, false});
  }

  void BranchOut(const std::vector<int32_t>& parents) {
    const size_t start = pending_.size();
    for (int32_t parent : parents) {
      // Most of a large tree is runs of only children.
      while (parents.size() == 1 && callees_.HasOnlyNext(parent) && !ends_.Has(parent + 1))
        parent++;
      callees_.ForEach(parent, [&](int32_t node) {
        if (ends_.Has(node)) Add(node, true);
        if (callees_.HasAny(node)) Add(node, false);
      });
    }
    if (pending_.size() - start < 2) return;
    std::stable_sort(pending_.begin() + start, pending_.end(),
                     [&](const Branch& a, const Branch& b) { return IsBefore(a.key, b.key); });
    for (size_t at = start; at + 1 < pending_.size(); at++)
      pending_[at].is_like_next = pending_[at].key == pending_[at + 1].key;
    std::reverse(pending_.begin() + start, pending_.end());
  }

  const std::vector<int32_t>& TakeAlike() {
    alike_.clear();
    for (bool has_more = true; has_more; pending_.pop_back()) {
      alike_.push_back(pending_.back().node);
      has_more = pending_.back().is_like_next;
    }
    return alike_;
  }

  const Nodes nodes_;
  const FrameTexts texts_;
  const Callees callees_;
  NodeSet ends_;
  std::vector<Branch> pending_;
  std::vector<int32_t> alike_;
};

inline Napi::Value OrderLines(const Napi::CallbackInfo& info) {
  const LineOrder order(Nodes{info[0]}, FrameTexts{info[1]}, SpanIn<int32_t>(info[2], "nodes"),
                        SpanIn<double>(info[2], "weights"));
  return ToEnds(info.Env(), order.leaves, order.sums);
}

// As JavaScript writes it.
inline std::string NumberText(Napi::Env env, double number) {
  if (std::abs(number) < 0x1p53 && number == static_cast<int64_t>(number))
    return std::to_string(static_cast<int64_t>(number));
  const Napi::HandleScope scope(env);
  return Napi::Number::New(env, number).ToString();
}

// Goes on from the cursor's line and frame until the buffer is full. Returns the bytes written.
inline Napi::Value WriteLines(const Napi::CallbackInfo& info) {
  constexpr size_t kLongestNumber = 32;
  const Nodes nodes(info[0]);
  const FrameTexts texts(info[1]);
  const auto leaves = SpanIn<int32_t>(info[2], "nodes");
  const auto weights = SpanIn<double>(info[2], "weights");
  const auto form = info[3].As<Napi::Object>();
  const auto part = [&](const char* key) { return form.Get(key).As<Napi::String>().Utf8Value(); };
  const std::string between = part("between"), opening = part("opening"), closing = part("closing");
  const bool has_weights = form.Has("beforeWeight");
  const std::string before_weight = has_weights ? part("beforeWeight") : "";
  const size_t trimmings =
      between.size() + opening.size() + before_weight.size() + kLongestNumber + closing.size();
  int32_t &line = ToSpan<int32_t>(info[4])[0], &frame = ToSpan<int32_t>(info[4])[1];
  const Bytes buffer = ToSpan<uint8_t>(info[5]);

  size_t used = 0;
  const auto put = [&](std::string_view text) {
    memcpy(buffer.Part(used, text.size()).begin(), text.data(), text.size());
    used += text.size();
  };
  std::vector<std::string_view> path;
  for (; static_cast<size_t>(line) < leaves.size(); line++, frame = 0) {
    path.clear();
    for (int32_t node = leaves[line]; node >= 0; node = nodes.ParentOf(node)) {
      path.push_back(texts.Of(nodes.LabelOf(node), path.empty()));
      __builtin_prefetch(path.back().data());
    }
    for (size_t at = frame; at < path.size(); at++) {
      const std::string_view text = path[path.size() - 1 - at];
      if (used + text.size() + trimmings > buffer.size()) {
        if (used == 0) OutOfBounds();
        frame = at;
        return Napi::Number::New(info.Env(), used);
      }
      if (at == 0 && line > 0) put(between);
      if (at == 0) put(opening);
      put(text);
    }
    if (has_weights) put(before_weight), put(NumberText(info.Env(), weights[line]));
    put(closing);
  }
  return Napi::Number::New(info.Env(), used);
}

}  // namespace unspool::profiles
