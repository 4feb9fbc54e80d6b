#include "remainders.h"

#include <signal.h>
#include <sys/syscall.h>

#include <cerrno>
#include <utility>

#include "../tracer/request.h"

namespace unspool {

const Registers* Remainders::Find(pid_t tid) const {
  const auto found = transfers_.find(tid);
  return found == transfers_.end() ? nullptr : &found->second.sampled;
}

#ifdef __x86_64__
namespace {

constexpr int kCallStop = SIGTRAP | 0x80;
// The kernel's own codes for a call that a signal has interrupted, and one that it must make again.
constexpr long kRestartSys = 512, kRestartNoIntr = 513;
constexpr uint64_t kRedZone = 128, kCallBytes = 2;

// Where the kernel would put a signal's frame.
uint64_t ScratchOf(const user_regs_struct& registers) {
  return (registers.rsp - kRedZone - kScratchWords * sizeof(uint64_t)) & ~uint64_t{15};
}

}  // namespace

bool Remainders::TakeStep(pid_t tid, Transfer& transfer, bool is_at_call) {
  if (transfer.steps.empty()) return false;
  const auto& [arguments, expected, words, starts_over] = transfer.steps.front();
  user_regs_struct rest = transfer.cut;
  for (size_t at = 0; at < words.size(); at++) {
    if (!Request(PTRACE_POKEDATA, tid, ScratchOf(rest) + at * sizeof words[at], words[at]))
      return false;
  }
  size_t at = 0;
  for (auto* each : {&rest.rdi, &rest.rsi, &rest.rdx, &rest.r10, &rest.r8, &rest.r9})
    *each = arguments[at++];
  // The kernel winds the pc back only on its way out of a pause or a signal.
  rest.rax = is_at_call ? rest.orig_rax : -kRestartNoIntr;
  if (is_at_call) rest.rip -= kCallBytes;
  Request(PTRACE_SETOPTIONS, tid, 0, PTRACE_O_TRACESYSGOOD);
  Request(PTRACE_SETREGS, tid, 0, &rest);
  Request(PTRACE_SYSCALL, tid);
  transfer.has_entered = false;
  return true;
}

bool Remainders::Begin(pid_t tid, const Registers& sampled) {
  user_regs_struct cut;
  if (!Request(PTRACE_GETREGS, tid, 0, &cut) || static_cast<long>(cut.rax) <= 0) return false;
  const Arguments arguments{cut.rdi, cut.rsi, cut.rdx, cut.r10, cut.r8, cut.r9};
  const auto number = static_cast<int64_t>(cut.orig_rax);
  Transfer transfer{sampled, cut, PlanRest({tid, number, arguments, cut.rax, ScratchOf(cut)})};
  // It leaves the interruption in the socket, as the error of the next call.
  transfer.may_repeat = number == SYS_recvmmsg;
  if (!TakeStep(tid, transfer, false)) return false;
  transfers_[tid] = std::move(transfer);
  return true;
}

void Remainders::Continue(const Stop& stop) {
  Transfer& transfer = transfers_.at(stop.tid);
  const bool is_at_call = stop.signal == kCallStop;
  if (is_at_call && !transfer.has_entered) {
    transfer.has_entered = true;
    Request(PTRACE_SYSCALL, stop.tid);
    return;
  }
  // Any other stop is for a signal, which would have cut the call short by itself.
  user_regs_struct now = {};
  if (is_at_call) Request(PTRACE_GETREGS, stop.tid, 0, &now);
  const long result = now.rax;
  const bool repeats =
      std::exchange(transfer.may_repeat, false) && (result == -kRestartSys || result == -EINTR);
  const Step& step = transfer.steps.front();
  const bool is_whole = result > 0 && static_cast<uint64_t>(result) == step.expected;
  if (result > 0) transfer.cut.rax = result + (step.starts_over ? 0 : transfer.cut.rax);
  if (is_whole) transfer.steps.pop_front();
  if ((is_whole || repeats) && TakeStep(stop.tid, transfer, true)) return;
  Request(PTRACE_SETREGS, stop.tid, 0, &transfer.cut);
  Request(PTRACE_DETACH, stop.tid, 0, is_at_call ? 0 : stop.signal);
  transfers_.erase(stop.tid);
}
#else
// The result has replaced the call's first argument before a tracer can look, and nothing tells a
// call that has just ended from a signal's handler that has just returned to the same place.
bool Remainders::Begin(pid_t, const Registers&) { return false; }

void Remainders::Continue(const Stop&) {}
#endif

}  // namespace unspool
