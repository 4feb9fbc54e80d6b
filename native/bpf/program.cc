#include "program.h"

#include <bpf/bpf.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <system_error>

#include "../perf_event.h"

// The object is part of this executable, so no file that a user can write is ever loaded.
asm(".section .rodata\n"
    ".balign 8\n"
    // lld gets the GOT entry of a local symbol wrong on arm64.
    ".globl unspool_object, unspool_object_end\n"
    "unspool_object: .incbin \"" BPF_OBJECT
    "\"\n"
    "unspool_object_end:\n"
    ".previous");
extern "C" const char unspool_object[], unspool_object_end[];

namespace unspool {
namespace {

constexpr uint64_t kChunkCost = 4096;
constexpr uint32_t kMostProcesses = 4096;
constexpr uint32_t kMostTables = 1 << 16;
constexpr uint64_t kListChunks = 2 * kMostProcesses;
constexpr int kAttempts = 100;

uint64_t ChunksFor(uint64_t bytes) { return (bytes + kChunkStride - 1) / kChunkStride; }

void Require(bool condition, const char* problem) {
  if (!condition) throw std::invalid_argument(problem);
}

bpf_object* OpenObject() {
  // The verifier's log is long, and of use only to us.
  if (getenv("UNSPOOL_DEBUG") == nullptr) libbpf_set_print(nullptr);
  const size_t size = static_cast<size_t>(unspool_object_end - unspool_object);
  bpf_object* object = bpf_object__open_mem(unspool_object, size, nullptr);
  if (object == nullptr) ThrowErrno("open");
  return object;
}

}  // namespace

uint32_t PossibleCpus() {
  const int count = libbpf_num_possible_cpus();
  if (count < 0) throw std::system_error(-count, std::generic_category(), "cpus");
  return static_cast<uint32_t>(count);
}

Program::Program(const Settings& settings, uint64_t budget_bytes, SampleHandler on_sample)
    : on_sample_(std::move(on_sample)),
      object_(OpenObject(), bpf_object__close),
      ring_(nullptr, ring_buffer__free),
      table_chunks_left_(budget_bytes / kChunkCost),
      list_chunks_left_(kListChunks) {
  const std::pair<const char*, uint64_t> sizes[] = {{"scratches", PossibleCpus()},
                                                    {"processes", kMostProcesses},
                                                    {"read_programs", kMostProcesses},
                                                    {"tables", kMostTables},
                                                    {"chunks", table_chunks_left_ + kListChunks}};
  for (const auto& [name, size] : sizes) {
    if (bpf_map__set_max_entries(Map(name), static_cast<uint32_t>(size)) != 0) ThrowErrno("open");
  }
  if (bpf_map__set_initial_value(Map(".rodata.settings"), &settings, sizeof settings) != 0)
    ThrowErrno("open");
  if (bpf_object__load(object_.get()) != 0) ThrowErrno("load");
  const auto deliver = [](void* self, void* bytes, size_t size) {
    return static_cast<Program*>(self)->on_sample_({static_cast<const char*>(bytes), size}) ? 0
                                                                                            : -1;
  };
  ring_.reset(ring_buffer__new(bpf_map__fd(Map("samples")), deliver, this, nullptr));
  if (!ring_) ThrowErrno("mmap");
}

bpf_map* Program::Map(const char* name) const {
  bpf_map* map = bpf_object__find_map_by_name(object_.get(), name);
  if (map == nullptr) ThrowErrno(name);
  return map;
}

int Program::fd() const {
  return bpf_program__fd(bpf_object__next_program(object_.get(), nullptr));
}

Totals Program::ReadTotals() const {
  const uint32_t key = 0;
  Totals totals{};
  if (bpf_map__lookup_elem(Map(".bss"), &key, sizeof key, &totals, sizeof totals, 0) != 0) {
    ThrowErrno("lookup");
  }
  return totals;
}

bool Program::ConsumeSamples() { return ring_buffer__consume(ring_.get()) >= 0; }

// The kernel allocates from a small cache, which a burst can empty for a moment.
void Program::Put(const char* map, const void* key, const void* value) {
  for (int attempt = 1; bpf_map_update_elem(bpf_map__fd(Map(map)), key, value, BPF_ANY);
       attempt++) {
    if (errno != ENOMEM || attempt == kAttempts) ThrowErrno("update");
    usleep(1000);
  }
}

void Program::PutChunks(uint64_t owner, std::string_view bytes) {
  for (ChunkKey key{owner, 0}; key.index < ChunksFor(bytes.size()); key.index++) {
    Chunk chunk{};
    bytes.copy(reinterpret_cast<char*>(chunk.bytes), sizeof chunk, key.index * kChunkStride);
    Put("chunks", &key, &chunk);
  }
}

// The program reads only within chunks, so a table that lies can mislead it and do no more.
void Program::PutTable(uint64_t id, std::string_view table) {
  TableHeader header;
  Require(id >> 32 != 0 && table.size() >= sizeof header, "a table has no binary or no header");
  memcpy(&header, table.data(), sizeof header);
  Require(memcmp(header.magic, "UNSD", 4) == 0 && header.version == 1 && header.refusal == 0,
          "a table is of an unknown kind");
  Require(header.row_bytes >= 2 && header.row_bytes <= 4 && header.address_bits < 32 &&
              (header.unit == 1 || header.unit == 4),
          "a table's rows have an impossible form");
  const uint64_t size = sizeof header + uint64_t{header.rules} * kRuleBytes +
                        4 * (uint64_t{header.pages} + 1) + uint64_t{header.rows} * header.row_bytes;
  Require(size == table.size(), "a table's size is not that of its parts");
  Require(ChunksFor(size) <= table_chunks_left_, "a table passes the budget");
  table_chunks_left_ -= ChunksFor(size);
  PutChunks(id, table);
  Put("tables", &id, &header);
}

void Program::RefuseTable(uint64_t id) {
  TableHeader header{};
  header.refusal = kOverBudget;
  Put("tables", &id, &header);
}

// A process that finds no room is still sampled: its stacks are copied, and it has no labels.
void Program::PutProcess(uint32_t pid, const LabelPlan& labels, std::string_view mappings) {
  Require(mappings.size() % sizeof(Mapping) == 0, "a list of mappings ends within one");
  const auto old = processes_.find(pid);
  const bool is_new = old == processes_.end();
  const uint64_t chunks = ChunksFor(mappings.size());
  if (chunks > list_chunks_left_ || (is_new && processes_.size() == kMostProcesses)) {
    return DropProcess(pid);
  }
  const Process process{++last_list_, mappings.size() / sizeof(Mapping), labels};
  list_chunks_left_ -= chunks;
  PutChunks(process.mapping_list, mappings);
  Put("processes", &pid, &process);
  if (!is_new) DropList(old->second);
  processes_[pid] = process;
}

void Program::DropProcess(uint32_t pid) {
  const auto found = processes_.find(pid);
  if (found == processes_.end()) return;
  bpf_map_delete_elem(bpf_map__fd(Map("processes")), &pid);
  DropList(found->second);
  processes_.erase(found);
}

// Whatever it says, it can read only the sampled thread's memory, for a bounded number of steps.
void Program::PutReadProgram(uint32_t pid, std::string_view code) {
  ReadProgram program{};
  Require(code.size() <= sizeof program, "a read program is too long");
  code.copy(reinterpret_cast<char*>(&program), code.size());
  if (code.empty()) {
    bpf_map_delete_elem(bpf_map__fd(Map("read_programs")), &pid);
    with_read_program_.erase(pid);
  } else if (with_read_program_.size() < kMostProcesses) {
    Put("read_programs", &pid, &program);
    with_read_program_.insert(pid);
  }
}

void Program::DropList(const Process& process) {
  const uint64_t chunks = ChunksFor(process.mapping_count * sizeof(Mapping));
  for (ChunkKey key{process.mapping_list, 0}; key.index < chunks; key.index++) {
    bpf_map_delete_elem(bpf_map__fd(Map("chunks")), &key);
  }
  list_chunks_left_ += chunks;
}

}  // namespace unspool
