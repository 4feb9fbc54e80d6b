#include "stack_tops.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "stat_field.h"

namespace unspool {
namespace {

constexpr size_t kMostThreads = 1 << 14;
constexpr uint64_t kDeepest = kLargestRead - kAboveTop - 8;
constexpr uint64_t kRetryNs = 20'000'000;
// Reading the mappings holds up the process's own changes to them.
constexpr uint64_t kSearchIntervalNs = 100'000'000;
constexpr uint64_t kLargestGuard = 1 << 20;
constexpr int kStartStackField = 28;

struct Closer {
  void operator()(FILE* file) const { fclose(file); }
};

std::unique_ptr<FILE, Closer> OpenProc(pid_t tid, const char* name) {
  const std::string path = "/proc/" + std::to_string(tid) + "/" + name;
  return std::unique_ptr<FILE, Closer>(fopen(path.c_str(), "re"));
}

// Where the kernel put argc. It gives 0 to those who may not trace the process.
uint64_t FirstThreadTop(pid_t pid) {
  const auto file = OpenProc(pid, "stat");
  char text[2048];
  text[file ? fread(text, 1, sizeof text - 1, file.get()) : 0] = '\0';
  return strtoull(StatField(text, kStartStackField), nullptr, 10);
}

// glibc keeps its record of a thread above that thread's stack, and tells the kernel of a list in
// it.
uint64_t LaterThreadTop(pid_t tid) {
  void* head = nullptr;
  size_t size = 0;
  syscall(SYS_get_robust_list, tid, &head, &size);
  return reinterpret_cast<uintptr_t>(head);
}

}  // namespace

// Memory with no guard below it may be a heap, of which nothing more should be read.
void StackTops::Search(pid_t tid, uint64_t sp, Thread* thread) {
  const auto file = OpenProc(tid, "maps");
  uint64_t start, end, inode, guard_end = 0;
  char rights[5];
  while (file && fscanf(file.get(), "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %" SCNu64 "%*[^\n]",
                        &start, &end, rights, &inode) == 4) {
    if (start <= sp && sp < end) {
      thread->start = start;
      thread->end = end;
      thread->is_stack = guard_end == start && inode == 0;
      return;
    }
    if (rights[0] == '-' && end - start <= kLargestGuard) guard_end = end;
  }
}

uint64_t StackTops::Find(pid_t pid, pid_t tid, uint64_t sp, bool is_worth_search, uint64_t now_ns) {
  if (threads_.size() >= kMostThreads) threads_.clear();
  Thread& thread = threads_[tid];
  const auto is_near = [&](uint64_t top) { return sp <= top && top - sp <= kDeepest; };
  // An exec gives the thread another stack.
  if (!is_near(thread.own_top) && now_ns >= thread.ask_again_at) {
    thread.own_top = pid == tid ? FirstThreadTop(pid) : LaterThreadTop(tid);
    thread.ask_again_at = is_near(thread.own_top) ? 0 : now_ns + kRetryNs;
  }
  const auto is_searched = [&] { return thread.start <= sp && sp < thread.end; };
  if (is_near(thread.own_top)) return thread.own_top;
  if (!is_searched() && is_worth_search && now_ns >= thread.search_again_at) {
    Search(tid, sp, &thread);
    thread.search_again_at = now_ns + kSearchIntervalNs;
  }
  return is_searched() && thread.is_stack && is_near(thread.end) ? thread.end : 0;
}

}  // namespace unspool
