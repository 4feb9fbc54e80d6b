// Whoever had the loader started by sudo or pkexec may sample only what is theirs.
#pragma once

#include <sys/types.h>

namespace unspool {

// Throws std::system_error: EPERM if the thread is another's, and ESRCH if it has gone.
void RequireOwner(pid_t tid);

}  // namespace unspool
