// A pause cuts a long read or write short, as a signal would, and not every program looks at the
// count. So the thread is made to transfer the rest, and is then given the sum.
#pragma once

#include <sys/user.h>

#include <unordered_map>

#include "../tracer/cpu.h"
#include "pause.h"
#include "transfers.h"

namespace unspool {

class Remainders {
 public:
  // False, with the thread still stopped, unless it has been sent back for the rest.
  bool Begin(pid_t tid, const Registers& sampled);
  // For each later stop of such a thread. At the last, it is let go.
  void Continue(const Stop& stop);
  void Forget(pid_t tid) { transfers_.erase(tid); }

  // Its registers, if it is in such a call.
  const Registers* Find(pid_t tid) const;
  bool empty() const { return transfers_.empty(); }

 private:
  struct Transfer {
    Registers sampled;
    // As the program is to find them, with the count so far.
    user_regs_struct cut;
    std::deque<Step> steps;
    bool has_entered = false;
    bool may_repeat = false;
  };

  static bool TakeStep(pid_t tid, Transfer& transfer, bool is_at_call);

  std::unordered_map<pid_t, Transfer> transfers_;
};

}  // namespace unspool
