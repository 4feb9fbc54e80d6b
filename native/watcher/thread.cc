#include "thread.h"

#include <cerrno>
#include <cstdlib>

#include "../stat_field.h"

namespace unspool {

Thread::Thread(pid_t process, pid_t id)
    : pid(process),
      tid(id),
      schedstat_(pid, tid, "schedstat"),
      syscall_(pid, tid, "syscall"),
      stat_(pid, tid, "stat") {}

std::optional<Usage> Thread::ReadUsage() {
  char* at = const_cast<char*>(schedstat_.Read());
  if (at == nullptr) return std::nullopt;
  return Usage{strtoull(at, &at, 10), strtoull(at, &at, 10), strtoull(at, &at, 10)};
}

char Thread::ReadState() {
  const char* text = stat_.Read();
  return text ? *StatField(text, 3) : 'X';
}

Standing Thread::ReadStanding() {
  Standing standing;
  char* at = const_cast<char*>(syscall_.Read());
  if (at == nullptr) {
    standing.error = errno;
    const char state = ReadState();
    if (state == 'X' || state == 'Z') return standing;
    standing.kind = state == 'R' ? Standing::Kind::kRunnable : Standing::Kind::kBlocked;
    return standing;
  }
  if (*at == 'r') return {Standing::Kind::kRunnable};
  standing.call = strtoll(at, &at, 10);
  if (standing.call >= 0) {
    for (uint64_t& argument : standing.arguments) argument = strtoull(at, &at, 16);
  }
  standing.sp = strtoull(at, &at, 16);
  standing.pc = strtoull(at, &at, 16);
  const bool is_zombie = standing.call < 0 && standing.sp == 0;
  standing.kind = is_zombie ? Standing::Kind::kGone : Standing::Kind::kBlocked;
  return standing;
}

}  // namespace unspool
