// The calls that a pause can cut short, and how the rest of each is asked for.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

namespace unspool {

using Arguments = std::array<uint64_t, 6>;

// A call that has returned `done` bytes, or messages.
struct CutCall {
  pid_t tid;
  int64_t number;
  Arguments arguments;
  uint64_t done;
  // Unused memory of the thread, with room for `kScratchWords`.
  uint64_t scratch;
};

constexpr size_t kScratchWords = 9;

// The same call with other arguments: any other call might be forbidden by a seccomp filter.
struct Step {
  Arguments arguments;
  // No further step is taken if it returns less.
  uint64_t expected;
  // What must be at `scratch` first.
  std::vector<uint64_t> words = {};
  // Its result replaces the count so far.
  bool starts_over = false;
};

// Empty unless going on can neither take nor wait for anything that the whole call would not have.
std::deque<Step> PlanRest(const CutCall& call);

}  // namespace unspool
