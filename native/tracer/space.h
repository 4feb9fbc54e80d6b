// The memory of a traced process, and the breakpoints in it.
#pragma once

#include <map>
#include <vector>

#include "cpu.h"

namespace unspool {

// What the engine says of an address range. It alone reads binaries.
enum class Mark : Word { kCode, kVdso, kFunction, kLoaderHook, kResumption };

class Space {
 public:
  // A forked child has its parent's breakpoints.
  explicit Space(pid_t tid, const Space* parent = nullptr);
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;
  ~Space();

  Word id() const { return id_; }
  bool is_open() const { return memory_ >= 0; }

  // Returns how many bytes could be read.
  size_t Read(Word address, void* into, size_t size) const;
  Word WordAt(Word address) const;
  // As it is without our breakpoints.
  Code CodeAt(Word address) const;

  // Takes the engine's answer: a mark, a start and an end for each range.
  void Learn(const std::vector<Word>& answer);
  // Nothing if the engine has not seen the code at this address.
  std::optional<Mark> CodeMark(Word address) const;
  void Forget(Word start, Word size);

  std::optional<Mark> BreakpointAt(Word address) const;
  void Plant(Word address, Mark mark);
  void Lift(Word address) const;
  void Replant(Word address) const;

 private:
  struct Range {
    Mark mark;
    Word start, end;
  };
  struct Breakpoint {
    Mark mark;
    std::array<char, kTrap.size()> original;
  };

  bool HoldsTrap(Word address) const;

  Word id_;
  int memory_;
  std::vector<Range> code_;
  std::map<Word, Breakpoint> breakpoints_;
};

}  // namespace unspool
