// Changes that make stepping a thread practical. They are undone before each system call, so the
// program cannot see them and its children do not inherit them.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace unspool {

class Restraints {
 public:
  // A stepped handler can take longer than its timer's period, and then nothing else would ever
  // run. So once it has returned, signals wait for some steps.
  void DelaySignals(pid_t tid);
  void CountStep(pid_t tid);
  void Release(pid_t tid);

 private:
  void ShareCpu(pid_t tid);
  void AllowSignals(pid_t tid);

  int steps_ = 0;
  std::optional<uint64_t> own_mask_;
  std::optional<cpu_set_t> own_cpus_;
};

}  // namespace unspool
