// Runs the read programs of processes on their threads, while those stand still.
#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "../read_program.h"
#include "stack_copier.h"
#include "thread.h"

namespace unspool {

class RuntimeReader {
 public:
  // An empty program takes the last back.
  void SetProgram(pid_t pid, const std::vector<uint64_t>& code);
  void Inherit(pid_t child, pid_t parent);
  bool has_program(pid_t pid) const { return programs_.count(pid) != 0; }

  void Run(Thread& thread, const Registers& registers, uint64_t stack_top);
  // The output of the last run, once. Objects that are never taken will be sent again.
  std::string_view Take();
  void Discard();

  bool Fetch(void* into, uint64_t length, uint64_t address);
  void* Room();
  void Commit(uint64_t bytes) { length_ += bytes; }

 private:
  static constexpr uint64_t kBlockBytes = 1024;
  struct Block {
    uint64_t run = 0, used_in_run = 0, address = 0;
    std::array<char, kBlockBytes> bytes;
  };

  Block& SlotOf(uint64_t address) { return blocks_[address / kBlockBytes % blocks_.size()]; }
  void Prefetch(const std::vector<uint64_t>& addresses);

  std::unordered_map<pid_t, std::shared_ptr<const ReadProgram>> programs_;
  std::unique_ptr<Reader> reader_;
  std::vector<uint64_t> output_;
  uint64_t length_ = 0, run_ = 0;
  pid_t tid_ = 0;
  // A system call for each word would hold the thread for too long.
  std::vector<Block> blocks_;
  std::vector<uint64_t> used_;
};

}  // namespace unspool
