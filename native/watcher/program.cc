#include "program.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <sstream>

#include "../scheduling.h"
#include "../stat_field.h"

namespace unspool {
namespace {

// startcode, endcode, startstack and arg_end
constexpr int kLayoutFields[] = {26, 27, 28, 49};
// One library may replace another of the same size, which only a fresh reading shows.
constexpr uint64_t kRereadNs = 100'000'000;
// The pauses between readings, as multiples of what one takes.
constexpr uint64_t kRestAfterChange = 50, kRestOtherwise = 500;
// A reading that is quicker than this is made at every change.
constexpr uint64_t kQuickNs = 1'000'000;
constexpr uint64_t kSteadyNs = 200'000'000;

uint64_t CpuTime() { return Now(CLOCK_THREAD_CPUTIME_ID); }

uint64_t FixedPages(const Thread& thread) {
  ProcFile statm(thread.pid, thread.tid, "statm");
  const char* text = statm.Read();
  uint64_t all = 0, data = 0;
  if (text) sscanf(text, "%" SCNu64 " %*u %*u %*u %*u %" SCNu64, &all, &data);
  return all - data;
}

void SendMapping(const Thread& thread, const std::string& line, uint64_t now, Outbox* outbox) {
  uint64_t start, end, offset, inode;
  int path_at = 0;
  if (sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n", &start,
             &end, &offset, &inode, &path_at) != 4) {
    return;
  }
  std::string path = line.substr(path_at);
  for (size_t at; (at = path.find("\\012")) != path.npos;) path.replace(at, 4, "\n");
  outbox->Begin(Record::kMapping, thread.pid, thread.tid, now);
  outbox->AddIds(thread.pid, thread.tid);
  outbox->AddWords({start, end - start, offset, 0, inode, 0, 0});
  outbox->AddText(path);
  // It may be a runtime, whose frames are read only once the recorder has said how.
  outbox->is_urgent |= path[0] == '/';
  outbox->End();
}

}  // namespace

bool Program::NoticeExec(Thread& thread) {
  const char* text = thread.ReadStat();
  if (text == nullptr) return false;
  const char *open = strchr(text, '('), *close = strrchr(text, ')');
  if (open && close) seen_name_.assign(open + 1, close);
  std::array<uint64_t, 4> layout;
  std::transform(std::begin(kLayoutFields), std::end(kLayoutFields), layout.begin(),
                 [&](int field) { return strtoull(StatField(text, field), nullptr, 10); });
  // The kernel sets this last in an exec, and clears it in an exit.
  if (layout[0] == 0 || layout == layout_) return false;
  const bool is_exec = layout_[0] != 0;
  layout_ = layout;
  has_execed_ |= is_exec;
  return is_exec;
}

bool Program::IsSteady(uint64_t now) const { return changed_at_ && now > changed_at_ + kSteadyNs; }

void Program::CatchUp(Thread& thread, uint64_t now, Outbox* outbox) {
  NoticeExec(thread);
  if (outbox && (has_execed_ || seen_name_ != thread.name)) {
    outbox->Begin(Record::kName, thread.pid, thread.tid, now,
                  has_execed_ ? PERF_RECORD_MISC_COMM_EXEC : 0);
    outbox->AddIds(thread.pid, thread.tid);
    outbox->AddText(seen_name_);
    outbox->End();
  }
  thread.name = seen_name_;
  if (has_execed_) mappings_.clear();
  const uint64_t pages = FixedPages(thread);
  if (has_execed_ || now >= (pages == fixed_pages_ ? must_read_at_ : may_read_at_)) {
    fixed_pages_ = pages;
    ReadMappings(thread, now, outbox);
  }
  has_execed_ = false;
}

void Program::ReadMappings(const Thread& thread, uint64_t now, Outbox* outbox) {
  // By the clock, a busy machine would make any reading seem slow.
  const uint64_t used = CpuTime();
  std::istringstream lines(ProcFile(thread.pid, thread.tid, "maps").ReadAll());
  std::unordered_set<std::string> found;
  for (std::string line; std::getline(lines, line);) {
    const size_t execute_at = line.find(' ') + 3;
    if (execute_at >= line.size() || line[execute_at] != 'x') continue;
    if (outbox && mappings_.count(line) == 0) SendMapping(thread, line, now, outbox);
    found.insert(std::move(line));
  }
  if (found != mappings_) changed_at_ = now;
  if (!found.empty()) mappings_ = std::move(found);
  const uint64_t cost = CpuTime() - used;
  may_read_at_ = cost < kQuickNs ? 0 : now + kRestAfterChange * cost;
  must_read_at_ = now + std::max(kRereadNs, kRestOtherwise * cost);
}

}  // namespace unspool
