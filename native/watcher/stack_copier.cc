#include "stack_copier.h"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace unspool {
namespace {

// Of a stack whose top is not known, as much is copied as perf would.
constexpr uint64_t kBlindCopy = 65528;
constexpr size_t kLongestChain = 127;
constexpr uint64_t kPageBytes = 4096, kAddressEnd = 1ul << 53;
#ifdef __aarch64__
// A return address may be signed in the bits above these.
constexpr uint64_t kAddressBits = (1ul << 48) - 1;
constexpr int kArgumentRegisters[] = {0, 1, 2, 3, 4, 5};
#else
constexpr uint64_t kAddressBits = UINT64_MAX;
constexpr int kArgumentRegisters[] = {5, 4, 1, 10, 8, 9};
#endif

}  // namespace

size_t ReadMemory(pid_t tid, uint64_t address, void* into, size_t bytes) {
  const iovec ours{into, bytes}, theirs{reinterpret_cast<void*>(address), bytes};
  const ssize_t count = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
  return count < 0 ? 0 : count;
}

std::vector<uint64_t> StackCopy::PagesPointedAt() const {
  std::vector<uint64_t> pages;
  // This leaves few repeats to be sorted.
  uint64_t recent[256] = {};
  const auto add = [&](uint64_t word) {
    const uint64_t page = word & kAddressBits & ~(kPageBytes - 1);
    uint64_t& seen = recent[page / kPageBytes % std::size(recent)];
    if (page != 0 && page < kAddressEnd && page != seen) pages.push_back(seen = page);
  };
  // A call that ends a mapping returns to just past it.
  const auto add_both = [&](uint64_t word) {
    add(word);
    if (word % kPageBytes == 0) add(word - 1);
  };
  for (const uint64_t word : registers) add_both(word);
  for (const uint64_t word : chain) add_both(word);
  for (size_t at = 0; at < bytes; at += 8) {
    uint64_t word;
    memcpy(&word, &room[at], sizeof word);
    add_both(word);
  }
  std::sort(pages.begin(), pages.end());
  return pages;
}

StackCopier::StackCopier(uint64_t fixed_bytes) : fixed_bytes_(fixed_bytes) {}

uint64_t StackCopier::TopOf(const Thread& thread, uint64_t sp, uint64_t now) {
  return tops_.Find(thread.pid, thread.tid, sp, true, now);
}

void StackCopier::CopyStack(const Thread& thread, uint64_t now) {
  const uint64_t sp = copy_.registers[kSp];
  const uint64_t top = fixed_bytes_ ? 0 : TopOf(thread, sp, now);
  const size_t wanted = top ? top + kAboveTop - sp : fixed_bytes_ ? fixed_bytes_ : kBlindCopy;
  if (wanted > copy_.room.size()) copy_.room.resize(wanted);
  copy_.bytes = ReadMemory(thread.tid, sp, copy_.room.data(), wanted) & ~size_t{7};
}

void StackCopier::FollowFramePointers(pid_t tid) {
  const uint64_t sp = copy_.registers[kSp];
  copy_.chain.push_back(copy_.registers[kPc]);
  uint64_t record[] = {copy_.registers[kFp], 0};
  while (copy_.chain.size() < kLongestChain) {
    const uint64_t fp = record[0];
    if (fp >= sp && copy_.bytes >= sizeof record && fp - sp <= copy_.bytes - sizeof record) {
      memcpy(record, &copy_.room[fp - sp], sizeof record);
    } else if (fp == 0 || fp % 8 != 0 ||
               ReadMemory(tid, fp, record, sizeof record) < sizeof record) {
      return;
    }
    copy_.chain.push_back(record[1]);
    if (record[0] == fp) return;
  }
}

const StackCopy& StackCopier::OfSleeping(const Thread& thread, const Standing& standing,
                                         uint64_t now) {
  copy_.registers = {};
  for (size_t at = 0; at < standing.arguments.size(); at++) {
    copy_.registers[kArgumentRegisters[at]] = standing.arguments[at];
  }
  copy_.registers[kSp] = standing.sp;
  copy_.registers[kPc] = standing.pc;
  copy_.is_32_bit = false;
  copy_.chain.clear();
  CopyStack(thread, now);
  return copy_;
}

const StackCopy& StackCopier::OfPaused(const Thread& thread, uint64_t now) {
  copy_.registers = {};
  copy_.chain.clear();
  copy_.bytes = 0;
  const bool has_registers = ReadRegisters(thread.tid, &copy_.registers);
  copy_.is_32_bit = !has_registers && errno == ENOEXEC;
  return has_registers ? OfHeld(thread, copy_.registers, now) : copy_;
}

const StackCopy& StackCopier::OfHeld(const Thread& thread, const Registers& registers,
                                     uint64_t now) {
  copy_.registers = registers;
  copy_.is_32_bit = false;
  copy_.chain.clear();
  CopyStack(thread, now);
  FollowFramePointers(thread.tid);
  return copy_;
}

}  // namespace unspool
