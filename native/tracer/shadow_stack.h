// The calls that a thread has really made. It follows what instructions do, and reads no table.
#pragma once

#include <deque>
#include <vector>

#include "channel.h"
#include "cpu.h"
#include "space.h"

namespace unspool {

struct Frame {
  // `kUnseen` is the bottom of every stack: code that we did not see called.
  enum class Kind : Word { kUnseen, kCalled, kInterrupted };

  Kind kind = Kind::kUnseen;
  Word id = 0;
  Word return_address = 0;
  Word cfa = ~Word{0};
  // As they were on entry.
  Registers registers = {};
  bool knows_registers = false;
  Word lowest_sp = ~Word{0};
  // Its stack pointer was loaded with an address outside the frame.
  bool is_away = false;
  // The stack pointers at which it has made calls, and so those that a longjmp can bring back.
  std::vector<Word> call_sps;
};

using Frames = std::vector<Frame>;
// Stacks that a process has switched away from, newest first. Any of its threads may resume one.
using ParkedStacks = std::deque<Frames>;

class ShadowStack {
 public:
  // What a stack needs of its process.
  struct Context {
    Channel& channel;
    Space& space;
    ParkedStacks& parked;
    // Threads run freely while their stack is empty, so a breakpoint must catch a resumption.
    bool awaits_resumption;
  };

  bool is_empty() const { return frames_.size() == 1; }
  const Frame& top() const { return frames_.back(); }
  const Frame& below_top() const { return frames_[is_empty() ? 0 : frames_.size() - 2]; }

  // A copy for a forked child, whose frames end apart from the parent's.
  ShadowStack Forked() const;
  // The thread is at a function's first instruction.
  void Enter(const Space& space, const Registers& now);
  void EnterHandler(const Space& space, const Registers& now);
  void LeaveHandler(const Context& context, const Registers& now);
  // An instruction has run.
  void Follow(const Context& context, Effect effect, const Registers& before, const Registers& now);
  // Takes up a parked stack if the thread has just returned into one.
  bool Resume(const Context& context, const Registers& now);

 private:
  void Push(Frame::Kind kind, Word return_address, Word cfa, const Registers& registers);
  void Return(Channel& channel, const Registers& now);
  bool LeavesFrame(Effect effect, const Registers& now) const;
  void JumpOut(const Context& context, const Registers& now);
  bool Unwind(Word sp);
  void Park(const Context& context);

  Frames frames_ = Frames(1);
};

}  // namespace unspool
