// The usual samples of a perf.data: with a time and an address, and no counts, raw data or
// branches. formats/perf-data/sample-parser.ts reads all others, and says what is wrong with any.
//
// Follows PERF_RECORD_SAMPLE in perf_event_open(2).
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "sample.h"

namespace unspool {

constexpr unsigned kModeMask = 7, kKernelMode = 1, kUserMode = 2;

// Places count from the start of a sample's body.
class PerfLayout {
 public:
  struct Parts {
    size_t chain_at = 0, chain_length = 0, registers_at = 0, stack_at = 0;
    uint32_t abi = kNoRegisters;
  };

  explicit PerfLayout(const Napi::Value& facts)
      : event(IntegerIn(facts, "event")),
        time_at(IntegerIn(facts, "timeAt")),
        stack_bytes(IntegerIn(facts, "stackBytes")),
        fixed_bytes_(IntegerIn(facts, "fixedBytes")),
        ip_at_(IntegerIn(facts, "ipAt")),
        thread_at_(IntegerIn(facts, "threadAt")),
        period_at_(IntegerIn(facts, "periodAt")),
        period_(ToNumber(facts.As<Napi::Object>().Get("period"))),
        has_chain_(IntegerIn(facts, "hasChain")),
        has_registers_(IntegerIn(facts, "hasRegisters")) {
    const auto slots = SpanIn<int32_t>(facts, "slots");
    slots_.assign(slots.begin(), slots.end());
  }

  // Empty unless `body` has all the fields before the stack.
  std::optional<Parts> Measure(Bytes body) const {
    Parts parts;
    size_t at = fixed_bytes_;
    if (has_chain_) {
      if (at + 8 > body.size() || Load<uint64_t>(body, at) >= kLongestChain) return {};
      parts.chain_length = Load<uint64_t>(body, at);
      parts.chain_at = at + 8;
      at += 8 + 8 * parts.chain_length;
    }
    if (has_registers_) {
      if (at + 8 > body.size() || Load<uint64_t>(body, at) > kBits64) return {};
      const uint32_t abi = Load<uint64_t>(body, at);
      parts.registers_at = at += 8;
      if (abi != kNoRegisters) at += 8 * slots_.size();
      if (stack_bytes > 0) parts.abi = abi;
    }
    parts.stack_at = at + (stack_bytes > 0 ? 8 : 0);
    if (parts.stack_at > body.size()) return {};
    return parts;
  }

  struct Chains {
    std::vector<uint64_t> kernel, user;
    // Of the user chain, if that is deferred.
    std::optional<uint64_t> cookie;
  };

  void ReadChains(Bytes body, const Parts& parts, unsigned misc, Chains* chains) const {
    auto& [kernel, user, cookie] = *chains;
    constexpr uint64_t kKernel = -128, kUser = -512, kDeferred = -640, kLowestMark = -4095;
    kernel.clear();
    user.clear();
    cookie.reset();
    uint64_t context = 0;
    for (size_t at = 0; at < parts.chain_length; at++) {
      const auto word = Load<uint64_t>(body, parts.chain_at + 8 * at);
      if (context == kUser) {
        user.push_back(word);
      } else if (context == kDeferred) {
        cookie = word;
        break;
      } else if (word >= kLowestMark) {
        context = word;
      } else if (context == kKernel) {
        kernel.push_back(word);
      }
    }
    if (kernel.empty() && user.empty() && (misc & kModeMask) == kKernelMode)
      kernel.push_back(Load<uint64_t>(body, ip_at_));
  }

  void ReadFields(Bytes body, const Parts& parts, Sample* sample) const {
    sample->pid = Load<uint32_t>(body, thread_at_);
    sample->tid = Load<uint32_t>(body, thread_at_ + 4);
    sample->period = period_at_ < 0 ? period_ : Load<uint64_t>(body, period_at_);
    sample->abi = parts.abi;
    sample->stack = body.Part(parts.stack_at, body.size() - parts.stack_at);
    for (size_t at = 0; parts.abi != kNoRegisters && at < slots_.size(); at++) {
      if (slots_[at] >= 0)
        sample->registers[slots_[at]] = Load<uint64_t>(body, parts.registers_at + 8 * at);
    }
  }

  // Its index in the file.
  const uint32_t event;
  const size_t time_at;
  // Zero unless its samples can be unwound.
  const size_t stack_bytes;

 private:
  const size_t fixed_bytes_, ip_at_, thread_at_;
  const int64_t period_at_;
  const double period_;
  const bool has_chain_, has_registers_;
  // The DWARF number of each recorded register, or a negative one.
  std::vector<int32_t> slots_;
};

}  // namespace unspool
