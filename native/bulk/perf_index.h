// Goes once through a perf.data's records, and notes where each sample lies.
#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "file_window.h"
#include "perf_deferred.h"
#include "perf_layout.h"

namespace unspool {

struct StoredSample {
  double time;
  uint64_t offset;
  // A part of the recording, or the file that holds decompressed samples.
  int fd;
  // How many were added before it.
  uint32_t number;
  uint32_t event;
  // Of its body, up to the end of the stack that was copied.
  uint16_t length;
  uint16_t misc;
};

class PerfIndex {
 public:
  // The usual samples since JavaScript was last told.
  struct Run {
    double count = 0, earliest = INFINITY, latest = -INFINITY;
  };
  // Is given any other record, and returns how far the next one is, or 0 if this one is cut short.
  using Visitor = std::function<uint64_t(uint64_t position, Bytes record)>;

  // The next scans are of this file, whose records stop at `end`.
  void Enter(int fd, uint64_t end) { window_.emplace(fd_ = fd, end); }

  // Samples with that id at `id_at` have the layout. Without a place, all have.
  void Learn(int64_t id_at, double id, uint32_t base_high, const Napi::Value& facts) {
    const PerfLayout layout(facts);
    id_at_ = id_at;
    base_high_ = base_high;
    by_id_[id] = &layouts.emplace(layout.event, layout).first->second;
  }

  void Forget() { by_id_.clear(); }

  // Returns where it stopped: at or beyond `limit`, or at a record that is cut short.
  uint64_t Scan(uint64_t position, uint64_t limit, const Visitor& visit) {
    while (window_ && position < limit) {
      const Bytes header = window_->At(position, kHeaderBytes);
      if (header.size() < kHeaderBytes) break;
      const auto type = Load<uint32_t>(header, 0);
      const bool is_sample = type == kSampleRecord;
      const uint16_t misc = Load<uint16_t>(header, 4);
      const size_t size = std::max<size_t>(kHeaderBytes, Load<uint16_t>(header, 6));
      if (is_sample) window_->set_reach(size > kLargeRecord ? kHeadBytes + 64 : FileWindow::kBytes);
      const size_t body_at = position + kHeaderBytes, body_size = size - kHeaderBytes;
      const bool is_taken = is_sample ? AddUsual(body_at, body_size, misc)
                                      : type == kDeferredRecord && AddDeferred(body_at, body_size);
      const uint64_t distance = is_taken ? size : visit(position, window_->At(position, size));
      if (distance == 0) break;
      position += distance;
    }
    return position;
  }

  void Add(int fd, uint64_t offset, size_t length, unsigned misc, uint32_t event, double time) {
    samples.push_back({time, offset, fd, static_cast<uint32_t>(samples.size()), event,
                       static_cast<uint16_t>(length), static_cast<uint16_t>(misc)});
  }

  std::vector<StoredSample> samples;
  // By the index of the event in the file.
  std::map<uint32_t, PerfLayout> layouts;
  // Of the usual samples. Each is within its instruction: for a caller, its call.
  std::unordered_set<uint64_t> kernel_addresses;
  DeferredChains deferred;
  Run run;

 private:
  static constexpr size_t kHeaderBytes = 8;
  // From here up, the times that perf makes up for the totals of --off-cpu.
  static constexpr uint64_t kTotalsTime = ~uint64_t{0} << 32;
  static constexpr uint32_t kSampleRecord = 9, kDeferredRecord = 22;
  // Of larger ones, only the fields before the stack and the word after it are read. A read costs
  // as much as copying about this much.
  static constexpr size_t kLargeRecord = 10 << 10, kHeadBytes = 512;

  const PerfLayout* LayoutOf(Bytes head) const {
    if (id_at_ >= 0 && static_cast<size_t>(id_at_) + 8 > head.size()) return nullptr;
    const auto found = by_id_.find(id_at_ < 0 ? 0 : Load<uint64_t>(head, id_at_));
    return found == by_id_.end() ? nullptr : found->second;
  }

  bool AddDeferred(uint64_t start, size_t size) {
    const Bytes body = window_->At(start, size);
    return body.size() == size && deferred.Add(body);
  }

  bool AddUsual(uint64_t start, size_t size, unsigned misc) {
    if ((misc & kModeMask) != kKernelMode && (misc & kModeMask) != kUserMode) return false;
    Bytes head = window_->At(start, std::min(size, kHeadBytes));
    const PerfLayout* layout = LayoutOf(head);
    if (!layout) return false;
    auto parts = layout->Measure(head);
    if (!parts) parts = layout->Measure(head = window_->At(start, size));
    if (!parts) return false;
    const auto stamp = Load<uint64_t>(head, layout->time_at);
    const uint64_t room = layout->stack_bytes > 0 ? Load<uint64_t>(head, parts->stack_at - 8) : 0;
    if (stamp == 0 || stamp >= kTotalsTime) return false;
    if (room > 0 && (room > size || parts->stack_at + room + 8 > size)) return false;
    layout->ReadChains(head, *parts, misc, &chains_);
    // This shows too that the file has all of the record.
    const size_t tail_at = room > 0 ? parts->stack_at + room : size - 8;
    const Bytes tail = window_->At(start + tail_at, size - tail_at);
    if (tail.size() < size - tail_at) return false;
    const uint64_t copied = std::min({room, layout->stack_bytes, Load<uint64_t>(tail, 0)});

    const double time = std::ldexp(1.0 * (stamp >> 32) - base_high_, 32) + (stamp & 0xffffffff);
    if (chains_.cookie) deferred.Expect(*chains_.cookie);
    Add(fd_, start, parts->stack_at + (parts->abi == kNoRegisters ? 0 : copied & ~7), misc,
        layout->event, time);
    run = {run.count + 1, std::min(run.earliest, time), std::max(run.latest, time)};
    for (size_t depth = 0; depth < chains_.kernel.size(); depth++)
      kernel_addresses.insert(chains_.kernel[depth] - (depth > 0));
    return true;
  }

  int fd_ = -1;
  std::optional<FileWindow> window_;
  int64_t id_at_ = -1;
  double base_high_ = 0;
  std::unordered_map<double, const PerfLayout*> by_id_;
  PerfLayout::Chains chains_;
};

}  // namespace unspool
