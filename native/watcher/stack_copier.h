#pragma once

#include <cstdint>
#include <vector>

#include "../stack_tops.h"
#include "../tracer/cpu.h"
#include "thread.h"

namespace unspool {

// Returns how many of the bytes it could read.
size_t ReadMemory(pid_t tid, uint64_t address, void* into, size_t bytes);

// A thread's registers and stack, at one instant.
struct StackCopy {
  Registers registers{};
  bool is_32_bit = false;
  // What its frame pointers lead to, as in the kernel's own walk.
  std::vector<uint64_t> chain;
  std::vector<char> room;
  size_t bytes = 0;

  // The start of each page that a frame's address could be in, in rising order.
  std::vector<uint64_t> PagesPointedAt() const;
};

class StackCopier {
 public:
  // With a `fixed_bytes` of 0, all of each stack is copied.
  explicit StackCopier(uint64_t fixed_bytes);

  // These are valid until the next call. A thread that sleeps shows few of its registers.
  const StackCopy& OfSleeping(const Thread& thread, const Standing& standing, uint64_t now);
  const StackCopy& OfPaused(const Thread& thread, uint64_t now);
  // For one that is known to be in the kernel, with these registers.
  const StackCopy& OfHeld(const Thread& thread, const Registers& registers, uint64_t now);
  // 0 if it is not known.
  uint64_t TopOf(const Thread& thread, uint64_t sp, uint64_t now);

 private:
  void CopyStack(const Thread& thread, uint64_t now);
  void FollowFramePointers(pid_t tid);

  const uint64_t fixed_bytes_;
  StackTops tops_;
  StackCopy copy_;
};

}  // namespace unspool
