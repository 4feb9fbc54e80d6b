// Reads the stacks of folded text and of pprof, for electron/engine/profile/import. A frame is only
// a word here: JavaScript says what each means, and makes every error.
//
// Follows pprof's profile.proto, and the wire format of Protocol Buffers:
// https://github.com/google/pprof/blob/main/proto/profile.proto
// https://protobuf.dev/programming-guides/encoding/
#pragma once

#include "tree.h"
#include "words.h"

namespace unspool::profiles {

// The `StackBatch` of word-stacks.ts.
struct StackBatch {
  std::vector<Range> frames;
  std::vector<int32_t> ends;

  Napi::Object ToObject(Napi::Env env, Bytes bytes, Words& words) const {
    auto batch = Napi::Object::New(env);
    batch.Set("frames", ToTypedArray(env, words.NumbersOf(bytes, frames)));
    batch.Set("ends", ToTypedArray(env, ends));
    batch.Set("fresh", words.TakeFresh(env));
    return batch;
  }
};

// Each line is a stack without its weight, and ends in a line feed.
inline Napi::Value SplitFolded(const Napi::CallbackInfo& info) {
  Words& words = Unwrap<Words>(info[0]);
  const Bytes bytes = ToSpan<uint8_t>(info[1]);
  const std::string_view text(reinterpret_cast<const char*>(bytes.begin()), bytes.size());
  StackBatch batch;
  for (size_t at = 0, end; (end = text.find('\n', at)) != text.npos;) {
    while (at <= end) {
      const size_t stop = std::min(text.substr(0, end).find(';', at), end);
      batch.frames.push_back({at, stop});
      at = stop + 1;
    }
    batch.ends.push_back(batch.frames.size());
  }
  return batch.ToObject(info.Env(), bytes, words);
}

// Like the library that reads the other messages, it cuts a field short at the message's end.
class SampleReader {
 public:
  explicit SampleReader(Bytes bytes) : bytes_(bytes) {}

  // False if it has a field of no known kind, or not one value of each type.
  bool Read(size_t at, size_t end, size_t types) {
    const size_t first_frame = batch.frames.size(), first_value = values.size();
    size_t labels_start = 0, labels_end = 0;
    while (at < end) {
      const size_t field_start = at;
      const uint64_t tag = Varint(at, end), field = tag >> 3, wire = tag & 7;
      size_t start = at;
      if (wire == kVarint) {
        Varint(at, end);
      } else if (wire == kBytes) {
        const uint64_t size = Varint(start, end);
        at = start + std::min<uint64_t>(size, end - start);
      } else if (wire == kFixed64 || wire == kFixed32) {
        at = std::min(end, at + (wire == kFixed64 ? 8 : 4));
        continue;
      } else {
        return false;
      }
      if (field == kLocation || field == kValue) ReadNumbers(start, at, field);
      if (field != kLabel || wire != kBytes) continue;
      if (labels_end == 0) labels_start = field_start;
      labels_end = at;
    }
    if (values.size() - first_value != types) return false;
    std::reverse(batch.frames.begin() + first_frame, batch.frames.end());
    batch.ends.push_back(batch.frames.size());
    labels.push_back({labels_start, labels_end});
    return true;
  }

  StackBatch batch;
  std::vector<double> values;
  // From a sample's first label to its last.
  std::vector<Range> labels;

 private:
  enum { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };
  enum { kLocation = 1, kValue = 2, kLabel = 3 };

  // Its low 64 bits.
  uint64_t Varint(size_t& at, size_t end) const {
    uint64_t value = 0;
    for (size_t shift = 0; at < end; shift += 7) {
      const uint64_t byte = bytes_[at++];
      if (shift < 64) value |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  void ReadNumbers(size_t at, size_t end, uint64_t field) {
    while (at < end) {
      const size_t start = at;
      const uint64_t number = Varint(at, end);
      if (bytes_[at - 1] >= 0x80) return;
      if (field == kValue)
        values.push_back(static_cast<int64_t>(number));
      else
        batch.frames.push_back({start, at});
    }
  }

  const Bytes bytes_;
};

// Given the start and the end of each record, reads them up to the first that is damaged.
inline Napi::Value ReadPprofSamples(const Napi::CallbackInfo& info) {
  Words &locations = Unwrap<Words>(info[0]), &label_runs = Unwrap<Words>(info[1]);
  const Bytes bytes = ToSpan<uint8_t>(info[2]);
  SampleReader reader(bytes);
  const auto ranges = ToSpan<uint32_t>(info[3]);
  const size_t types = ToInteger(info[4]);
  for (size_t at = 0; at < ranges.size() && reader.Read(ranges[at], ranges[at + 1], types);)
    at += 2;
  Napi::Object samples = reader.batch.ToObject(info.Env(), bytes, locations);
  samples.Set("values", ToTypedArray(info.Env(), reader.values));
  samples.Set("labels", ToTypedArray(info.Env(), label_runs.NumbersOf(bytes, reader.labels)));
  samples.Set("freshLabels", label_runs.TakeFresh(info.Env()));
  return samples;
}

// Interns a batch, and gives each stack's leaf. Returns the cost of the nodes that are new.
inline Napi::Value AddStacks(const Napi::CallbackInfo& info) {
  constexpr int32_t kNoStack = -2;
  Tree tree(info[0]);
  const auto frames = SpanIn<int32_t>(info[1], "frames"), ends = SpanIn<int32_t>(info[1], "ends");
  const auto labels = SpanIn<int32_t>(info[2], "labels"), costs = SpanIn<int32_t>(info[2], "costs");
  const auto leaves = ToSpan<int32_t>(info[3]);
  double spent = 0;
  const auto extend = [&](int32_t parent, int32_t label, int32_t cost) {
    const int32_t size = tree.size(), node = tree.Child(parent, label);
    if (node == size) spent += cost;
    return node;
  };
  int32_t at = 0;
  for (size_t stack = 0; stack < ends.size(); stack++) {
    int32_t node = -1;
    for (; at < ends[stack]; at++)
      if (costs[frames[at]] > 0) node = extend(node, labels[frames[at]], costs[frames[at]]);
    leaves[stack] = node < 0 ? extend(-1, kNoStack, 1) : node;
  }
  return Napi::Number::New(info.Env(), spent);
}

}  // namespace unspool::profiles
