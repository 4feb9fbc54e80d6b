#include "pause.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>

#include "../tracer/cpu.h"
#include "../tracer/request.h"

namespace unspool {

int RequestPause(pid_t tid) {
  const int error = Request(PTRACE_SEIZE, tid, 0, 0) ? 0 : errno;
  // A thread that we seized under another id, as it execed, is still ours.
  return Request(PTRACE_INTERRUPT, tid, 0, 0) ? 0 : error;
}

bool IsPauseStillDue(pid_t tid) { return Request(PTRACE_INTERRUPT, tid, 0, 0); }

std::optional<Stop> NextStop() {
  siginfo_t info = {};
  // A stop that is not waited for keeps its signal, even if we are killed before passing that on.
  waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL);
  if (info.si_pid == 0) return std::nullopt;
  const Stop stop{info.si_pid, info.si_code != CLD_TRAPPED,
                  info.si_status >> 8 == 0 ? info.si_status : 0};
  if (stop.has_ended) waitid(P_PID, stop.tid, &info, WEXITED | WNOHANG | __WALL);
  return stop;
}

void Release(const Stop& stop) {
  // It was seen running a moment ago, so a call that starts afresh has lost only that moment.
  if (SystemCallUnderWay(stop.tid).number != SYS_close) HideInterruption(stop.tid);
  Request(PTRACE_DETACH, stop.tid, 0, stop.signal);
}

bool ResumesUnnoticed(int64_t call) {
  switch (call) {
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_pause:
#endif
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_rt_sigsuspend:
    case SYS_restart_syscall:
      return true;
    default:
      return false;
  }
}

}  // namespace unspool
