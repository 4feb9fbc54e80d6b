// Follows a tree of processes, and decides when each of their threads is looked at.
#pragma once

#include <deque>
#include <map>
#include <random>
#include <unordered_map>
#include <vector>

#include "births.h"
#include "observer.h"

namespace unspool {

class Watcher {
 public:
  // The orphans of a launched command become children of `keeper`, which is 0 if there is none.
  Watcher(const Settings& settings, Outbox* outbox, pid_t keeper);

  void Attach(pid_t pid, pid_t tid, bool is_held, bool may_wake);
  // Looks at the threads that are due, and returns when to call again.
  uint64_t Tick();
  // Accounts for all time up to now, and pauses nothing more.
  void Finish();
  void Serve(const Stop& stop);

  void SetReadProgram(pid_t pid, const std::vector<uint64_t>& code);
  void ForgetLostPauses() { observer_.ForgetLostPauses(); }
  bool is_pausing() const { return observer_.is_pausing(); }
  // In a single look, every thread has been reported.
  bool has_seen_all() const;
  Totals totals() const;

 private:
  Thread* Add(pid_t pid, pid_t tid, uint64_t since);
  void Adopt(const Birth& birth);
  void Remove(pid_t tid);
  // Returns the thread, unless it has gone.
  Thread* Look(pid_t tid, uint64_t silence_ns);
  void LookAtIdle(uint64_t silence_ns, uint64_t until);
  uint64_t Silence() const;

  const Settings settings_;
  Outbox* const outbox_;
  const pid_t keeper_;
  pid_t root_ = 0;
  Observer observer_;
  Births births_;
  std::map<pid_t, Thread> threads_;
  std::unordered_map<pid_t, Program> programs_;
  // Each thread is in one of these. The idle take turns, so that many cost no more than a few.
  std::vector<pid_t> active_;
  std::deque<pid_t> idle_;
  uint64_t last_tick_ = 0;
  std::minstd_rand random_;
};

}  // namespace unspool
