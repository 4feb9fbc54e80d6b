// Notices what perf's records would announce of a process: its execs, mappings and names.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_set>

#include "outbox.h"
#include "thread.h"

namespace unspool {

class Program {
 public:
  // True if it is another program than at the last call.
  bool NoticeExec(Thread& thread);
  // With no outbox, it only takes note of how things are.
  void CatchUp(Thread& thread, uint64_t now, Outbox* outbox);
  void NoteChange(uint64_t now) { changed_at_ = now; }
  // Its mappings have stayed as they are for a good while.
  bool IsSteady(uint64_t now) const;

  // It is the launcher still, and not yet the command.
  bool is_held = false;
  int threads = 0;

 private:
  void ReadMappings(const Thread& thread, uint64_t now, Outbox* outbox);

  // Where the kernel put its code, stack and arguments.
  std::array<uint64_t, 4> layout_{};
  bool has_execed_ = false;
  std::string seen_name_;
  // Pages that are not private data. Mapping code changes their count, and malloc does not.
  uint64_t fixed_pages_ = 0;
  uint64_t may_read_at_ = 0, must_read_at_ = 0, changed_at_ = 0;
  std::unordered_set<std::string> mappings_;
};

}  // namespace unspool
