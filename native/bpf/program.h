// The loaded BPF program and its maps. Closing our descriptors removes all of it from the kernel.
#pragma once

#include <bpf/libbpf.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "shared.h"

namespace unspool {

// Online or not.
uint32_t PossibleCpus();

class Program {
 public:
  // Returns false once it has had enough for now.
  using SampleHandler = std::function<bool(std::string_view)>;

  Program(const Settings& settings, uint64_t budget_bytes, SampleHandler on_sample);

  int fd() const;
  Totals ReadTotals() const;
  // False if some are left.
  bool ConsumeSamples();

  // Each throws std::invalid_argument for what is malformed, or would pass the budget.
  void PutTable(uint64_t id, std::string_view table);
  void RefuseTable(uint64_t id);
  void PutProcess(uint32_t pid, const LabelPlan& labels, std::string_view mappings);
  void DropProcess(uint32_t pid);
  // An empty one takes the last back.
  void PutReadProgram(uint32_t pid, std::string_view code);

 private:
  bpf_map* Map(const char* name) const;
  void Put(const char* map, const void* key, const void* value);
  void PutChunks(uint64_t owner, std::string_view bytes);
  void DropList(const Process& process);

  SampleHandler on_sample_;
  std::unique_ptr<bpf_object, decltype(&bpf_object__close)> object_;
  std::unique_ptr<ring_buffer, decltype(&ring_buffer__free)> ring_;
  std::unordered_map<uint32_t, Process> processes_;
  std::unordered_set<uint32_t> with_read_program_;
  uint64_t table_chunks_left_;
  uint64_t list_chunks_left_;
  uint32_t last_list_ = 0;
};

}  // namespace unspool
