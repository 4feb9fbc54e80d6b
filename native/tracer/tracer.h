// Follows a command with all its threads and children, and steps those that are to be checked.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "channel.h"
#include "restraints.h"
#include "shadow_stack.h"
#include "space.h"

namespace unspool {

struct Settings {
  // Otherwise a thread is stepped only from a breakpoint that the engine asks for.
  bool steps_everything;
  Word most_steps;
};

class Tracer {
 public:
  // `command` has been seized, and has yet to exec.
  Tracer(Channel& channel, const Settings& settings, pid_t command);

  // Returns when all have exited, the steps are used up, or a signal asks it to. Ends what is left.
  void Run();

 private:
  struct Process {
    Process(pid_t tid, const Space* parent) : space(tid, parent) {}
    Space space;
    ParkedStacks parked;
  };

  struct Thread {
    pid_t tid = 0;
    // Null until the command's first exec.
    std::shared_ptr<Process> process;
    bool is_stepped = false;
    // Its first stop is still to come.
    bool is_new = false;
    bool is_in_system_call = false;
    bool is_entering_handler = false;
    // It runs to a hardware breakpoint, where this will have been the effect.
    std::optional<Effect> skip;
    // Before the instruction that is being stepped. The pc is 0 while the thread runs freely.
    Registers registers = {};
    Instruction instruction;
    Word steps_in_vdso = 0;
    Restraints restraints;
    ShadowStack stack;
  };

  struct Event {
    pid_t tid;
    int status;
  };

  // tracer.cc: what the kernel reports.
  std::optional<Event> Wait();
  void Handle(const Event& event);
  void OnStop(Thread& thread, int status);
  void OnClone(Thread& parent, int event);
  void OnBirth(Thread& thread);
  void OnExec(Thread& thread);
  void OnTrap(Thread& thread);
  void Fail(Failure failure, int error);
  void EndAll();

  // stepping.cc: moving a thread on.
  ShadowStack::Context ContextOf(Thread& thread);
  bool Read(const Thread& thread, Registers* registers);
  void Look(Thread& thread);
  void OnBreakpoint(Thread& thread, Mark mark, const Registers& now);
  void OnStepped(Thread& thread);
  void FollowSystemCall(Thread& thread, const Registers& now);
  void Arrive(Thread& thread, const Registers& now);
  void Continue(Thread& thread, int signal = 0);
  void PassBreakpoint(Thread& thread, int request, int signal);

  Channel& channel_;
  const Settings settings_;
  const pid_t command_;
  std::map<pid_t, Thread> threads_;
  // Children that stopped before their parent told us of them, each with its status.
  std::map<pid_t, int> unclaimed_;
  std::deque<Event> postponed_;
  Word steps_ = 0;
  int ticks_past_limit_ = 0;
  bool is_done_ = false;
};

}  // namespace unspool
