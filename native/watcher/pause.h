// Holding a thread for an instant. It is traced only for that long: a thread that stays traced is
// woken by signals that it ignores, and cannot run a setuid program.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace unspool {

// Returns 0, or the errno of the refusal. The thread stops a little later.
int RequestPause(pid_t tid);

// False if the thread that we asked to pause has gone, and its id is now another's.
bool IsPauseStillDue(pid_t tid);

struct Stop {
  pid_t tid;
  bool has_ended;
  // One that arrived meanwhile, which must be passed on.
  int signal;
};

// A thread that has stopped or ended, or a child of ours that has ended.
std::optional<Stop> NextStop();

void Release(const Stop& stop);

// The kernel resumes this call after a pause, with the time that it had left.
bool ResumesUnnoticed(int64_t call);

}  // namespace unspool
