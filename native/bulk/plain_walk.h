// One sample's frames, where every step is plain and the stack ends in a way that needs no second
// look. Any other sample is replay/copy-walk.ts's.
#pragma once

#include "plain_steps.h"

namespace unspool {

// What outlasts a batch.
struct Walker : Handle {
  explicit Walker(const Napi::Value& facts) : processor(facts) {}

  const Processor processor;
  KnownCode code;
};

class PlainWalk {
 public:
  // These three are as in replay/plain-stacks.ts.
  enum Stop { kAtRoot, kBeyondCopy, kChainEnded, kChainFull, kNullReturn, kBadReturn };
  enum EventWord { kKnown, kTakes, kRequestedBytes, kChainLimit, kEventWords };
  enum Takes { kNothing, kWhole, kCut, kChain };

  PlainWalk(Walker* walker, const Asker& asker, Span<int32_t> limits)
      : processor_(walker->processor), code_(walker->code), asker_(asker), limits_(limits) {}

  // False if the sample is unusual.
  bool Run(const Sample& sample, Span<int32_t> event) {
    frames.clear();
    slots.clear();
    needed = flags_ = 0;
    stop = kAtRoot;
    is_proven = true;
    return event[kTakes] == kChain ? FollowChain(sample, event) : FollowRules(sample, event);
  }

  bool has_host() const { return flags_ & kHost; }

  // Site ids, leaf first.
  std::vector<int32_t> frames;
  // Where each one's return address lies, from the start of the copy.
  std::vector<int32_t> slots;
  Stop stop = kAtRoot;
  bool is_proven = true;
  // For a stack that is cut, the bytes that its next step needs.
  int32_t needed = 0;

 private:
  enum Limit { kMostFrames, kLastFrames, kNearBytes, kFullCopy, kCloneSign };

  // It says so of all that unwind/roots/thread-start.ts would look at more closely.
  bool MayBeNewThread(const PlainSteps& steps) const {
    const size_t reg = limits_[kCloneSign];
    if (!steps.IsKnown(0) || steps.registers[0] != 0) return false;
    if (!steps.IsKnown(reg)) return true;
    const int32_t value = steps.registers[reg], reach = limits_[kCloneSign + 1];
    if (reach == 0) return value == limits_[kCloneSign + 2] || value == limits_[kCloneSign + 3];
    return static_cast<uint32_t>(steps.registers[processor_.pc] - steps.registers[reg]) <=
           static_cast<uint32_t>(reach);
  }

  bool FollowRules(const Sample& sample, Span<int32_t> event) {
    if (sample.abi != kBits64) return false;
    const uint64_t start = sample.registers[processor_.sp];
    PlainSteps steps(processor_, sample.registers, event[kKnown], sample.stack, start);
    Site site = code_.At(sample.registers[processor_.pc], false, asker_);
    if (site.id < 0 || MayBeNewThread(steps)) return false;
    const size_t most_frames = limits_[kMostFrames];
    auto outcome = PlainSteps::kTaken;
    for (; outcome == PlainSteps::kTaken;
         outcome = steps.Take<PlainSteps::kFramePointer>(&site, &code_, asker_)) {
      frames.push_back(site.id);
      slots.push_back(steps.return_slot);
      flags_ |= site.flags;
      if (frames.size() >= most_frames) return false;
      // Joins compare whole stacks by where the return address to the root lies.
      if (site.flags & kRoot) return steps.return_slot >= 0;
    }
    if (outcome == PlainSteps::kUnusual || sample.stack.size() == 0) return false;
    stop = kBeyondCopy;
    is_proven = false;
    needed = steps.return_slot + 8;
    return IsPlainlyCut(sample, event, steps.registers[processor_.sp] - start);
  }

  // The copy is full, the frame is of a usual size, and none of the last frames could be a root.
  bool IsPlainlyCut(const Sample& sample, Span<int32_t> event, int64_t top) {
    const bool is_full = static_cast<int64_t>(sample.stack.size()) > limits_[kFullCopy] ||
                         needed > event[kRequestedBytes];
    if (event[kTakes] != kCut || !is_full || needed - top >= limits_[kNearBytes]) return false;
    return frames.size() > 1 && LastCallersAre(Question::kIsOrdinary);
  }

  bool LastCallersAre(Question question) {
    const size_t count = std::min<size_t>(frames.size() - 1, limits_[kLastFrames]);
    return std::all_of(frames.end() - count, frames.end(),
                       [&](int32_t site) { return code_.Is(question, site, asker_); });
  }

  // For a sample with no stack, whose callers the kernel found by frame pointers.
  bool FollowChain(const Sample& sample, Span<int32_t> event) {
    const Span<uint64_t> chain = sample.user_chain;
    if (chain.size() == 0 || chain.size() >= static_cast<size_t>(limits_[kMostFrames]))
      return false;
    const int64_t length = sample.kernel_chain.size() + chain.size();
    Stop end = length >= event[kChainLimit] ? kChainFull : kChainEnded;
    for (size_t depth = 0; depth < chain.size(); depth++) {
      const uint64_t address = chain[depth] & processor_.address_mask;
      const Site site = code_.At<Question::kChainSite>(address, depth > 0, asker_);
      if (site.id < 0) {
        if (depth == 0 || code_.IsMapped(address, asker_)) return false;
        end = address == 0 ? kNullReturn : kBadReturn;
        break;
      }
      frames.push_back(site.id);
      if (site.flags & kRoot) return true;
      is_proven = is_proven && site.flags & kShowsRecord;
    }
    stop = end;
    is_proven = false;
    return !IsExiting(sample) && LastCallersAre(Question::kIsNoRoot);
  }

  bool IsExiting(const Sample& sample) {
    for (size_t depth = 0; depth < sample.kernel_chain.size(); depth++)
      if (code_.InKernel(sample.kernel_chain[depth], depth > 0, asker_).flags & kExits) return true;
    return false;
  }

  const Processor& processor_;
  KnownCode& code_;
  const Asker& asker_;
  const Span<int32_t> limits_;
  uint32_t flags_ = 0;
};

}  // namespace unspool
