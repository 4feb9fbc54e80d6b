// The half of Tracer that moves a thread on by one instruction, and takes note of what it did.
#include <sys/syscall.h>

#include <cerrno>
#include <utility>

#include "request.h"
#include "signals.h"
#include "snapshot.h"
#include "tracer.h"

namespace unspool {
namespace {

// The vDSO reads the clock again if it has ticked meanwhile, which under stepping it always may.
constexpr Word kMostStepsInVdso = 500;

}  // namespace

ShadowStack::Context Tracer::ContextOf(Thread& thread) {
  return {channel_, thread.process->space, thread.process->parked, !settings_.steps_everything};
}

bool Tracer::Read(const Thread& thread, Registers* registers) {
  if (ReadRegisters(thread.tid, registers)) return true;
  if (errno == ENOEXEC) Fail(Failure::kNot64Bit, errno);
  return false;
}

// Holds the thread while the engine reads its mappings.
void Tracer::Look(Thread& thread) {
  Space& space = thread.process->space;
  channel_.Send(Message::kLook, {space.id(), static_cast<Word>(thread.tid)});
  space.Learn(channel_.Receive());
}

void Tracer::OnBreakpoint(Thread& thread, Mark mark, const Registers& now) {
  if (thread.is_stepped) {
    // Another thread planted it after this one's instruction was read, or it lay within a skip.
    if (std::exchange(thread.skip, std::nullopt)) BreakAt(thread.tid, 0);
  } else if (mark == Mark::kFunction) {
    channel_.Send(Message::kEntered, {});
    thread.stack = {};
    thread.stack.Enter(thread.process->space, now);
  } else if (mark == Mark::kResumption) {
    thread.stack.Resume(ContextOf(thread), now);
  }
  if (!thread.stack.is_empty()) return Arrive(thread, now);
  if (mark == Mark::kLoaderHook) Look(thread);
  thread.registers = now;
  thread.instruction = Decode(thread.process->space.CodeAt(now[kPc]));
  Continue(thread);
}

void Tracer::OnStepped(Thread& thread) {
  Registers now;
  if (!Read(thread, &now)) return;
  Effect effect = thread.instruction.effect;
  if (const auto skip = std::exchange(thread.skip, std::nullopt)) {
    BreakAt(thread.tid, 0);
    effect = *skip;
  }
  if (std::exchange(thread.is_entering_handler, false)) {
    UnblockTrap(thread.tid);
    thread.stack.EnterHandler(thread.process->space, now);
  } else if (effect == Effect::kSystemCall) {
    if (AwaitsRestart(thread.tid)) return Continue(thread);
    FollowSystemCall(thread, now);
  } else if (effect == Effect::kRepeats && now[kPc] == thread.registers[kPc]) {
    // Each round would be a step of its own.
    if (BreakAt(thread.tid, now[kPc] + thread.instruction.length)) thread.skip = Effect::kPlain;
    return Continue(thread);
  } else {
    thread.stack.Follow(ContextOf(thread), effect, thread.registers, now);
  }
  Arrive(thread, now);
}

void Tracer::FollowSystemCall(Thread& thread, const Registers& now) {
  const SystemCall call = SystemCallAhead(thread.registers);
  if (call.number == SYS_rt_sigprocmask || call.number == SYS_rt_sigreturn) UnblockTrap(thread.tid);
  if (call.number == SYS_rt_sigreturn) {
    thread.stack.LeaveHandler(ContextOf(thread), now);
    thread.restraints.DelaySignals(thread.tid);
  }
  if (call.number == SYS_munmap || call.number == SYS_mmap || call.number == SYS_mremap) {
    thread.process->space.Forget(call.first, call.second);
  }
}

// The thread is about to run the instruction at `now`.
void Tracer::Arrive(Thread& thread, const Registers& now) {
  const bool was_stepped = thread.is_stepped;
  thread.is_stepped = settings_.steps_everything || !thread.stack.is_empty();
  if (!thread.is_stepped) {
    thread.restraints.Release(thread.tid);
    thread.registers[kPc] = 0;
    return Continue(thread);
  }
  if (!was_stepped) UnblockTrap(thread.tid);
  thread.restraints.CountStep(thread.tid);
  const Space& space = thread.process->space;
  const Word pc = now[kPc];
  if (!space.CodeMark(pc) || space.BreakpointAt(pc) == Mark::kLoaderHook) Look(thread);
  thread.registers = now;
  thread.instruction = Decode(space.CodeAt(pc));
  if (++steps_ <= settings_.most_steps) SendStep(channel_, space, thread.stack, now);
  if (steps_ == settings_.most_steps + 1) channel_.Send(Message::kLimit, {});

  thread.steps_in_vdso = space.CodeMark(pc) == Mark::kVdso ? thread.steps_in_vdso + 1 : 0;
  if (thread.steps_in_vdso > kMostStepsInVdso && !thread.stack.is_empty() &&
      BreakAt(thread.tid, thread.stack.top().return_address)) {
    thread.skip = Effect::kReturn;
  }
  Continue(thread);
}

void Tracer::Continue(Thread& thread, int signal) {
  const Word pc = thread.registers[kPc];
  const bool is_at_breakpoint =
      pc != 0 && !thread.is_in_system_call && thread.process->space.BreakpointAt(pc);
  if (signal != 0 && thread.is_stepped) {
    thread.restraints.Release(thread.tid);
    // A step into a handler stops at its first instruction, having run nothing.
    thread.is_entering_handler = HasHandler(thread.tid, signal);
  }

  int request = PTRACE_SINGLESTEP;
  if (!thread.is_entering_handler) {
    const bool is_call =
        thread.is_in_system_call || thread.instruction.effect == Effect::kSystemCall;
    if (is_call) request = PTRACE_SYSCALL;
    if (thread.skip || !(thread.is_stepped || is_at_breakpoint)) request = PTRACE_CONT;
  }
  if (is_at_breakpoint) return PassBreakpoint(thread, request, signal);
  Request(request, thread.tid, 0, signal);
}

// Runs the instruction under a breakpoint. Threads that could slip past meanwhile are held.
void Tracer::PassBreakpoint(Thread& thread, int request, int signal) {
  for (const auto& [tid, other] : threads_) {
    const bool runs_freely = !other.is_stepped && !other.is_new && other.registers[kPc] == 0;
    if (runs_freely && other.process == thread.process) Request(PTRACE_INTERRUPT, tid);
  }
  const Space& space = thread.process->space;
  space.Lift(thread.registers[kPc]);
  if (Request(request, thread.tid, 0, signal)) {
    for (bool has_stopped = false; !has_stopped && !is_done_;) {
      const auto event = Wait();
      if (event) postponed_.push_back(*event);
      has_stopped = event && event->tid == thread.tid;
    }
  }
  space.Replant(thread.registers[kPc]);
}

}  // namespace unspool
