// The user chains that the kernel writes in records of their own, as a thread leaves the kernel. A
// sample names its chain by a cookie, and the chain may be in another CPU's records.
//
// Follows PERF_RECORD_CALLCHAIN_DEFERRED in the kernel's include/uapi/linux/perf_event.h.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "sample.h"

namespace unspool {

class DeferredChains {
 public:
  using Chain = std::vector<uint64_t>;

  // False if the record's body is too short for its chain.
  bool Add(Bytes body) {
    if (body.size() < kChainAt) return false;
    const auto length = Load<uint64_t>(body, 8);
    if (length > (body.size() - kChainAt) / 8) return false;
    read_.resize(std::min<size_t>(length, kLongestChain / 2));
    for (size_t at = 0; at < read_.size(); at++)
      read_[at] = Load<uint64_t>(body, kChainAt + 8 * at);
    entries_.push_back({Load<uint64_t>(body, 0), &*distinct_.insert(read_).first});
    return true;
  }

  void Expect(uint64_t cookie) { expected_.push_back(cookie); }

  // Returns how many samples lack their chain.
  size_t Finish() {
    std::sort(entries_.begin(), entries_.end(), IsBefore);
    // Of two chains with one cookie, either could be the wrong one.
    for (size_t at = entries_.size(); at-- > 1;) {
      if (entries_[at - 1].cookie == entries_[at].cookie &&
          entries_[at - 1].chain != entries_[at].chain)
        entries_[at - 1].chain = nullptr;
    }
    is_sorted_ = true;
    const auto expected = std::move(expected_);
    return std::count_if(expected.begin(), expected.end(), [&](auto each) { return !Find(each); });
  }

  // Null until `Finish`.
  const Chain* Find(uint64_t cookie) const {
    if (!is_sorted_) return nullptr;
    const auto at = std::lower_bound(entries_.begin(), entries_.end(), Entry{cookie, {}}, IsBefore);
    return at != entries_.end() && at->cookie == cookie ? at->chain : nullptr;
  }

 private:
  struct Entry {
    uint64_t cookie;
    const Chain* chain;
  };
  static constexpr size_t kChainAt = 16;

  static bool IsBefore(const Entry& a, const Entry& b) { return a.cookie < b.cookie; }

  std::set<Chain> distinct_;
  std::vector<Entry> entries_;
  std::vector<uint64_t> expected_;
  Chain read_;
  bool is_sorted_ = false;
};

}  // namespace unspool
