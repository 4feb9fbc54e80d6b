// Looks at one thread at a time, and reports what has changed.
#pragma once

#include <unordered_map>

#include "outbox.h"
#include "pause.h"
#include "program.h"
#include "remainders.h"
#include "runtime_reader.h"
#include "stack_copier.h"
#include "thread.h"

namespace unspool {

struct Settings {
  uint64_t period_ns = 0;
  uint64_t fixed_bytes = 0;
  // Take the stacks of running threads, by pausing them.
  bool pauses = false;
  // Report every state, and take the stacks of blocked threads.
  bool wall = false;
  // Report forks, names and mappings.
  bool announces = false;
  // Look at each thread once.
  bool once = false;
};

class Observer {
 public:
  Observer(const Settings& settings, Outbox* outbox);

  // False if it has gone. A thread that is still blocked is reported after `silence_ns`.
  bool Look(Thread& thread, Program& program, uint64_t silence_ns);
  // Samples a thread that has stopped for us, and lets it go.
  void Serve(const Stop& stop, Thread& thread, Program& program);
  // True if the stop is of a thread that is finishing a call for us, and has been dealt with.
  bool ServeRemainder(const Stop& stop);
  void Forget(pid_t tid);
  // When another thread execs, the leader ends with no word to its tracer.
  void ForgetLostPauses();
  bool is_pausing() const { return !pauses_.empty() || !remainders_.empty(); }
  // Reports the time since its last report, with no new stack.
  void Finish(Thread& thread);

  // When this round of looks began.
  uint64_t round_began = 0;
  uint64_t cpu_ns = 0, lost = 0;
  RuntimeReader runtimes;

 private:
  // electron/engine/record/ptrace/look.ts has the same order.
  enum class Kind : uint64_t { kStill, kBlocked, kRunnable, kPaused, kPausedOnWaking };

  struct Pause {
    uint64_t began, round_began;
    Usage usage;
    Standing standing;
    char state;
  };

  void TakeUsage(Thread& thread, const Usage& usage);
  void Report(Kind kind, Thread& thread, uint64_t now, const Standing& standing, char state = 0,
              const StackCopy* copy = nullptr);
  // Call it while the thread is still as the copy has it. The next report has what was read.
  // Null, and counted as lost, if the code that it points at could not be identified.
  const StackCopy* Complete(Thread& thread, Program& program, const StackCopy& copy, uint64_t now);
  void LookAtBlocked(Thread& thread, Program& program, const Standing& standing);
  void BeginPause(Thread& thread, Program& program, Standing standing, char state,
                  uint64_t seen_at);

  const Settings settings_;
  Outbox* const outbox_;
  StackCopier copier_;
  Remainders remainders_;
  std::unordered_map<pid_t, Pause> pauses_;
};

}  // namespace unspool
