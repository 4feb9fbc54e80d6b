// What /proc shows of one thread, without disturbing it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proc_file.h"

namespace unspool {

// The scheduler's totals. `run` lags by up to a tick while the thread is on a CPU.
struct Usage {
  uint64_t run = 0;
  // Runnable, but not on a CPU.
  uint64_t wait = 0;
  // How often it has been given a CPU.
  uint64_t turns = 0;
};

struct Standing {
  enum class Kind { kGone, kRunnable, kBlocked } kind = Kind::kGone;
  // Why the rest cannot be read, or 0.
  int error = 0;
  int64_t call = -1;
  std::array<uint64_t, 6> arguments{};
  uint64_t sp = 0, pc = 0;
};

class Thread {
 public:
  Thread(pid_t process, pid_t id);

  // Empty once it has gone.
  std::optional<Usage> ReadUsage();
  Standing ReadStanding();
  // Its letter in ps.
  char ReadState();
  const char* ReadStat() { return stat_.Read(); }

  const pid_t pid, tid;
  // When we began to watch it, and as of the last look.
  Usage first, last;
  // The part of its time that we have held it for, which counts as waiting for a CPU.
  uint64_t held_ns = 0;
  uint64_t looked_at = 0, reported_at = 0, changed_at = 0;
  uint64_t samples = 0;
  // At the last look it was blocked, and its stack there has been sent if it is wanted.
  bool is_settled = false;
  bool is_reported = false;
  // It may be woken for its registers, if its system call will not notice.
  bool may_wake = false;
  std::string name;
  // For read programs: its id inside its container, once needed, and what the last one left.
  pid_t own_tid = 0;
  uint64_t remembered = 0;
  std::vector<uint64_t> blocks_read;

 private:
  ProcFile schedstat_, syscall_, stat_;
};

}  // namespace unspool
