#include "tracer.h"

#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>

#include "request.h"
#include "signals.h"

namespace unspool {
namespace {

constexpr int kSystemCallStop = SIGTRAP | 0x80;
// Past the limit, the frames that are under way get this long to show how they end.
constexpr Word kGraceSteps = 2000;
constexpr int kGraceTicks = 5;
constexpr int kReapingTicks = 50;
constexpr Word kClone3 = 435;

bool SharesMemory(const Space& space, const SystemCall& call, int event) {
  if (call.number == SYS_clone) return call.first & CLONE_VM;
  if (call.number == kClone3) return space.WordAt(call.first) & CLONE_VM;
  return event == PTRACE_EVENT_VFORK;
}

pid_t EventMessage(pid_t tid) {
  unsigned long message = 0;
  Request(PTRACE_GETEVENTMSG, tid, 0, &message);
  return static_cast<pid_t>(message);
}

// A thread can go without a report, as in another's exec, and its id may then be a stranger's.
void Kill(pid_t tid) {
  siginfo_t info;
  const bool is_ours = waitid(P_PID, tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
  if (is_ours) kill(tid, SIGKILL);
}

}  // namespace

Tracer::Tracer(Channel& channel, const Settings& settings, pid_t command)
    : channel_(channel), settings_(settings), command_(command) {
  threads_[command].tid = command;
}

void Tracer::Run() {
  while (!is_done_ && !threads_.empty() && steps_ < settings_.most_steps + kGraceSteps) {
    if (!postponed_.empty()) {
      const Event event = postponed_.front();
      postponed_.pop_front();
      Handle(event);
    } else if (const auto event = Wait()) {
      Handle(*event);
    }
  }
  EndAll();
}

std::optional<Tracer::Event> Tracer::Wait() {
  if (TakeTick()) {
    channel_.Flush();
    if (steps_ > settings_.most_steps && ++ticks_past_limit_ > kGraceTicks) is_done_ = true;
  }
  is_done_ |= IsAskedToEnd() || channel_.is_closed();
  if (is_done_) return std::nullopt;
  Event event;
  event.tid = waitpid(-1, &event.status, __WALL);
  if (event.tid > 0) return event;
  is_done_ = errno != EINTR;
  return std::nullopt;
}

void Tracer::Handle(const Event& event) {
  const auto [tid, status] = event;
  if (!WIFSTOPPED(status)) {
    if (tid == command_) channel_.Send(Message::kExited, {static_cast<Word>(status)});
    threads_.erase(tid);
    unclaimed_.erase(tid);
  } else if (const auto found = threads_.find(tid); found != threads_.end()) {
    OnStop(found->second, status);
  } else {
    unclaimed_[tid] = status;
  }
}

void Tracer::OnStop(Thread& thread, int status) {
  const int signal = WSTOPSIG(status), event = status >> 16;
  if (event == PTRACE_EVENT_EXEC) return OnExec(thread);
  if (event == PTRACE_EVENT_STOP) {
    // Job control has stopped it, and it stays so until it is sent SIGCONT.
    if (signal != SIGTRAP) return void(Request(PTRACE_LISTEN, thread.tid));
    if (thread.is_new) return OnBirth(thread);
    if (!thread.is_stepped) HideInterruption(thread.tid);
    return Continue(thread);
  }
  if (event != 0) return OnClone(thread, event);
  if (signal == kSystemCallStop) {
    thread.restraints.Release(thread.tid);
    thread.is_in_system_call = thread.is_stepped && !thread.is_in_system_call;
    if (!thread.is_stepped) thread.registers[kPc] = 0;
    return thread.is_stepped && !thread.is_in_system_call ? OnStepped(thread) : Continue(thread);
  }
  if (signal == SIGTRAP && thread.process) return OnTrap(thread);
  Continue(thread, signal);
}

void Tracer::OnClone(Thread& parent, int event) {
  const pid_t tid = EventMessage(parent.tid);
  if (tid == 0) return;
  Thread& child = threads_[tid];
  child.tid = tid;
  child.is_new = true;
  child.is_stepped = parent.is_stepped;
  child.registers = parent.registers;
  child.stack = parent.stack.Forked();
  const Space& space = parent.process->space;
  child.process = SharesMemory(space, SystemCallUnderWay(parent.tid), event)
                      ? parent.process
                      : std::make_shared<Process>(tid, &space);
  if (!child.process->space.is_open() && errno != ENOENT && errno != ESRCH) {
    return Fail(Failure::kMemory, errno);
  }
  // That stop may be for job control, which must hold it still.
  if (const auto early = unclaimed_.extract(tid)) OnStop(child, early.mapped());
  Continue(parent);
}

void Tracer::OnBirth(Thread& thread) {
  thread.is_new = false;
  Registers now;
  if (!thread.is_stepped) return Continue(thread);
  if (!Read(thread, &now)) return;
  // It was given a stack of its own, on which its parent's calls were never made.
  if (now[kSp] != thread.registers[kSp]) thread.stack = {};
  Arrive(thread, now);
}

void Tracer::OnExec(Thread& thread) {
  const pid_t tid = thread.tid;
  // A thread that execs takes over the id of its process.
  if (const pid_t former = EventMessage(tid); former != tid) threads_.erase(former);
  thread = {};
  thread.tid = tid;
  thread.process = std::make_shared<Process>(tid, nullptr);
  if (!thread.process->space.is_open()) return Fail(Failure::kMemory, errno);
  if (Registers now; !Read(thread, &now)) return;
  Look(thread);
  thread.is_stepped = thread.is_in_system_call = settings_.steps_everything;
  Continue(thread);
}

void Tracer::OnTrap(Thread& thread) {
  siginfo_t info;
  if (!Request(PTRACE_GETSIGINFO, thread.tid, 0, &info)) return;
  if (info.si_code <= 0 && !thread.is_entering_handler) return Continue(thread, SIGTRAP);
  if (info.si_code != kTrapCode) {
    if (thread.is_stepped) return OnStepped(thread);
    ClearStepFlag(thread.tid);
    thread.registers[kPc] = 0;
    return Continue(thread);
  }

  Registers now;
  if (!Read(thread, &now)) return;
  now[kPc] -= kTrapAdvance;
  const Space& space = thread.process->space;
  const auto mark = space.BreakpointAt(now[kPc]);
  const Code code = space.CodeAt(now[kPc]);
  const bool is_programs =
      std::string_view(reinterpret_cast<const char*>(code.data()), kTrap.size()) == kTrap;
  if (mark && !(is_programs && thread.is_stepped)) {
    SetPc(thread.tid, now[kPc]);
    return OnBreakpoint(thread, *mark, now);
  }
  // The program's own trap is for its handler. Without one it is for a debugger, which goes on.
  if (HasHandler(thread.tid, SIGTRAP)) return Continue(thread, SIGTRAP);
  SetPc(thread.tid, now[kPc] + kTrap.size());
  thread.is_stepped ? OnStepped(thread) : Continue(thread);
}

void Tracer::Fail(Failure failure, int error) {
  channel_.Send(Message::kFailed, {static_cast<Word>(failure), static_cast<Word>(error)});
  is_done_ = true;
}

// Should we be killed instead, PTRACE_O_EXITKILL has the kernel do this.
void Tracer::EndAll() {
  for (const auto& [tid, status] : postponed_) {
    WIFSTOPPED(status) ? Kill(tid) : Handle({tid, status});
  }
  for (const auto& [tid, thread] : threads_) Kill(tid);
  for (const auto& [tid, status] : unclaimed_) Kill(tid);
  // We reap orphans too, so no child is left once this fails.
  for (int status, ticks = 0; ticks < kReapingTicks; ticks += TakeTick()) {
    const pid_t tid = waitpid(-1, &status, __WALL);
    if (tid < 0 && errno != EINTR) break;
    if (tid > 0 && WIFSTOPPED(status)) kill(tid, SIGKILL);
  }
}

}  // namespace unspool
