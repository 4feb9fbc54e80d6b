#include "runtime_reader.h"

#include <sys/uio.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace {

bool HostFetch(unspool::RuntimeReader* host, void* into, __u64 length, __u64 address) {
  return host->Fetch(into, length, address);
}
void* HostRoom(unspool::RuntimeReader* host) { return host->Room(); }
void HostCommit(unspool::RuntimeReader* host, __u64 bytes) { host->Commit(bytes); }

}  // namespace

#define CLAMP(variable, most) variable = std::min<__u64>(variable, most)
#define READER_HOST unspool::RuntimeReader
#include "../read_program.h"

namespace unspool {
namespace {

constexpr size_t kCachedBlocks = 1021;
constexpr size_t kMostPrefetched = 256;

pid_t OwnTid(const Thread& thread) {
  const std::string status = ProcFile(thread.pid, thread.tid, "status").ReadAll();
  const size_t line = status.find("\nNSpid:");
  if (line == status.npos) return thread.tid;
  return atoi(&status[status.rfind('\t', status.find('\n', line + 1))]);
}

}  // namespace

void RuntimeReader::SetProgram(pid_t pid, const std::vector<uint64_t>& code) {
  programs_.erase(pid);
  if (code.empty() || code.size() > kMostInstructions) return;
  auto program = std::make_shared<ReadProgram>();
  memcpy(program->code, code.data(), 8 * code.size());
  programs_[pid] = program;
  if (reader_) return;
  reader_ = std::make_unique<Reader>();
  output_.resize(kMostReadBytes / 8);
  blocks_.resize(kCachedBlocks);
}

void RuntimeReader::Inherit(pid_t child, pid_t parent) {
  if (has_program(parent)) programs_[child] = programs_[parent];
}

void RuntimeReader::Run(Thread& thread, const Registers& registers, uint64_t stack_top) {
  Discard();
  if (thread.own_tid == 0) thread.own_tid = OwnTid(thread);
  Reader* reader = reader_.get();
  reader->program = *programs_.at(thread.pid);
  std::copy(registers.begin(), registers.end(), reader->inputs);
  reader->inputs[kOwnTid] = thread.own_tid;
  reader->inputs[kStackTop] = stack_top;
  reader->inputs[kRemembered] = thread.remembered;
  tid_ = thread.tid;
  run_++;
  Prefetch(thread.blocks_read);
  used_.clear();
  BeginReading(reader);
  for (int step = 0; step < kMostReadSteps && ReadStep(this, reader); step++) {
  }
  thread.remembered = reader->inputs[kRemembered];
  thread.blocks_read = used_;
}

// Most of what a sample needs is what the last one did, and one call can bring all of that.
void RuntimeReader::Prefetch(const std::vector<uint64_t>& addresses) {
  iovec ours[kMostPrefetched], theirs[kMostPrefetched];
  size_t count = 0;
  for (const uint64_t address : addresses) {
    ours[count] = {SlotOf(address).bytes.data(), kBlockBytes};
    theirs[count++] = {reinterpret_cast<void*>(address), kBlockBytes};
  }
  const ssize_t bytes = count ? process_vm_readv(tid_, ours, count, theirs, count, 0) : 0;
  for (ssize_t done = 0; done < bytes / static_cast<ssize_t>(kBlockBytes); done++) {
    Block& block = SlotOf(addresses[done]);
    block.address = addresses[done];
    block.run = run_;
  }
}

std::string_view RuntimeReader::Take() {
  return {reinterpret_cast<const char*>(output_.data()), std::exchange(length_, 0)};
}

void RuntimeReader::Discard() {
  if (std::exchange(length_, 0) > 0) reader_->generation += reader_->has_objects;
}

bool RuntimeReader::Fetch(void* into, uint64_t length, uint64_t address) {
  for (uint64_t done = 0; done < length;) {
    const uint64_t within = (address + done) % kBlockBytes, start = address + done - within;
    Block& block = SlotOf(start);
    if (block.run != run_ || block.address != start) {
      block.address = start;
      block.run =
          ReadMemory(tid_, start, block.bytes.data(), kBlockBytes) == kBlockBytes ? run_ : 0;
      if (block.run == 0) return false;
    }
    if (std::exchange(block.used_in_run, run_) != run_ && used_.size() < kMostPrefetched) {
      used_.push_back(start);
    }
    const uint64_t count = std::min(length - done, kBlockBytes - within);
    memcpy(static_cast<char*>(into) + done, &block.bytes[within], count);
    done += count;
  }
  return true;
}

void* RuntimeReader::Room() {
  return length_ + sizeof(Entry) <= kMostReadBytes ? &output_[length_ / 8] : nullptr;
}

}  // namespace unspool
