// Notices what perf's records would announce of a process: its execs, mappings and names.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "known_code.h"
#include "outbox.h"
#include "thread.h"

namespace unspool {

class Program {
 public:
  // True if it is another program than at the last call.
  bool NoticeExec(Thread& thread);
  // With no outbox, it only takes note of how things are.
  void CatchUp(Thread& thread, uint64_t now, Outbox* outbox);
  // The two halves of that.
  void CatchUpOnName(Thread& thread, uint64_t now, Outbox* outbox);
  void CatchUpOnCode(const Thread& thread, uint64_t now, Outbox* outbox);
  // Tells of the code that is in these pages, if it is not what the recorder has there. Call it
  // while the thread stands, as its frames' code cannot go meanwhile. False if it could not find
  // out.
  bool Confirm(const std::vector<uint64_t>& pages, Thread& thread, uint64_t now, Outbox* outbox);
  // For a copy that is to stand for a child.
  void NoteFork(uint64_t now);
  // Its mappings have stayed as they are for a good while.
  bool IsSteady(uint64_t now) const;

  // It is the launcher still, and not yet the command.
  bool is_held = false;
  int threads = 0;

 private:
  void ReadMappings(const Thread& thread, uint64_t now, Outbox* outbox);
  bool ConfirmWithoutQueries(const CodeMaps& maps, const std::vector<uint64_t>& pages,
                             Thread& thread, uint64_t now, Outbox* outbox);

  // Where the kernel put its code, stack and arguments.
  std::array<uint64_t, 4> layout_{};
  bool has_execed_ = false;
  std::string seen_name_;
  // Pages that are not private data. Mapping code changes their count, and malloc does not.
  uint64_t fixed_pages_ = 0;
  uint64_t may_read_at_ = 0, must_read_at_ = 0, changed_at_ = 0;
  KnownCode code_;
  // Opening it takes longer than all the queries of a sample.
  std::shared_ptr<CodeMaps> maps_;
};

}  // namespace unspool
