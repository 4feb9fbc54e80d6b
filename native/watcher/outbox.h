// What the watcher sends. electron/engine/record/ptrace/protocol.ts reads it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace unspool {

constexpr int kRecorder = 5;

// Those above 0 have the numbers and the fields of perf's records.
enum class Record : int32_t { kLook = -2, kName = 3, kExit = 4, kFork = 7, kMapping = 10 };

struct Totals {
  // No record from before this is still to come.
  uint64_t horizon;
  uint64_t cpu_ns;
  uint64_t lost;
  uint64_t is_last;
};

// Gathers records into batches, and never waits for the recorder to take them.
class Outbox {
 public:
  Outbox();

  void Begin(Record type, pid_t pid, pid_t tid, uint64_t time, uint32_t misc = 0);
  void Add(const void* bytes, size_t count);
  void AddWords(std::initializer_list<uint64_t> words) { Add(words.begin(), 8 * words.size()); }
  void AddIds(pid_t first, pid_t second);
  void AddText(std::string_view text);
  void End();

  void CloseBatch(const Totals& totals);
  void Send();
  bool has_unsent() const { return !unsent_.empty(); }
  // The recorder has fallen far behind, so stacks should be left out.
  bool is_full() const;
  // The recorder should not wait for this batch.
  bool is_urgent = false;

 private:
  std::vector<char> batch_;
  size_t record_ = 0;
  std::deque<std::vector<char>> unsent_;
  size_t unsent_bytes_ = 0;
  size_t sent_of_first_ = 0;
};

}  // namespace unspool
