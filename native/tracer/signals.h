// The tracer's own signals, and what it needs to know of a tracee's.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace unspool {

// From here on, a tick interrupts any wait several times a second, and our parent's death or a
// signal to end only sets a flag.
void CatchSignals();
bool IsAskedToEnd();
// Whether there has been a tick since the last call.
bool TakeTick();

constexpr uint64_t BitOf(int signal) { return uint64_t{1} << (signal - 1); }

bool HasHandler(pid_t tid, int signal);
// A step raises SIGTRAP, and if that is blocked the kernel discards the program's handler for it.
void UnblockTrap(pid_t tid);

}  // namespace unspool
