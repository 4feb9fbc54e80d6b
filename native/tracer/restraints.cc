#include "restraints.h"

#include <signal.h>

#include <initializer_list>

#include "request.h"
#include "signals.h"

namespace unspool {
namespace {

constexpr int kStepsWithoutSignals = 2000;
// Shorter runs do not repay the move.
constexpr int kStepsBeforeSharing = 16;

// The processor that the tracer is on, and from now on keeps to.
const cpu_set_t& TracersCpu() {
  static const cpu_set_t cpus = [] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    return one;
  }();
  return cpus;
}

}  // namespace

void Restraints::DelaySignals(pid_t tid) {
  uint64_t mask = 0;
  if (!Request(PTRACE_GETSIGMASK, tid, sizeof mask, &mask)) return;
  own_mask_ = mask;
  // Those that an instruction raises cannot wait.
  uint64_t raised = 0;
  for (const int signal : {SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) raised |= BitOf(signal);
  mask |= ~raised;
  Request(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

void Restraints::CountStep(pid_t tid) {
  if (steps_ > kStepsWithoutSignals) return;
  if (++steps_ == kStepsBeforeSharing) ShareCpu(tid);
  if (steps_ == kStepsWithoutSignals) AllowSignals(tid);
}

void Restraints::Release(pid_t tid) {
  AllowSignals(tid);
  if (own_cpus_) sched_setaffinity(tid, sizeof *own_cpus_, &*own_cpus_);
  *this = {};
}

// The two take turns, and waking another processor costs more than the step.
void Restraints::ShareCpu(pid_t tid) {
  cpu_set_t cpus;
  if (sched_getaffinity(tid, sizeof cpus, &cpus) != 0) return;
  if (sched_setaffinity(tid, sizeof cpus, &TracersCpu()) == 0) own_cpus_ = cpus;
}

void Restraints::AllowSignals(pid_t tid) {
  if (own_mask_) Request(PTRACE_SETSIGMASK, tid, sizeof *own_mask_, &*own_mask_);
  own_mask_.reset();
}

}  // namespace unspool
