#include "program.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <utility>

#include "../scheduling.h"
#include "../stat_field.h"

namespace unspool {
namespace {

// startcode, endcode, startstack and arg_end
constexpr int kLayoutFields[] = {26, 27, 28, 49};
// Some changes leave the count of pages as it was, and only a fresh reading shows them.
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
  maps_.reset();
  has_execed_ |= is_exec;
  return is_exec;
}

void Program::NoteFork(uint64_t now) {
  changed_at_ = now;
  maps_.reset();
}

bool Program::IsSteady(uint64_t now) const { return changed_at_ && now > changed_at_ + kSteadyNs; }

void Program::CatchUp(Thread& thread, uint64_t now, Outbox* outbox) {
  CatchUpOnName(thread, now, outbox);
  CatchUpOnCode(thread, now, outbox);
}

void Program::CatchUpOnName(Thread& thread, uint64_t now, Outbox* outbox) {
  NoticeExec(thread);
  if (outbox && (has_execed_ || seen_name_ != thread.name)) {
    outbox->Begin(Record::kName, thread.pid, thread.tid, now,
                  has_execed_ ? PERF_RECORD_MISC_COMM_EXEC : 0);
    outbox->AddIds(thread.pid, thread.tid);
    outbox->AddText(seen_name_);
    outbox->End();
  }
  thread.name = seen_name_;
  if (!std::exchange(has_execed_, false)) return;
  code_.Clear();
  may_read_at_ = must_read_at_ = 0;
}

void Program::CatchUpOnCode(const Thread& thread, uint64_t now, Outbox* outbox) {
  const bool is_unchanged = FixedPages(thread) == fixed_pages_;
  if (now >= (is_unchanged ? must_read_at_ : may_read_at_)) ReadMappings(thread, now, outbox);
}

void Program::ReadMappings(const Thread& thread, uint64_t now, Outbox* outbox) {
  // By the clock, a busy machine would make any reading seem slow.
  const uint64_t used = CpuTime();
  fixed_pages_ = FixedPages(thread);
  if (code_.TakeAll(CodeMaps(thread.tid), thread, now, outbox)) changed_at_ = now;
  const uint64_t cost = CpuTime() - used;
  may_read_at_ = cost < kQuickNs ? 0 : now + kRestAfterChange * cost;
  must_read_at_ = now + std::max(kRereadNs, kRestOtherwise * cost);
}

bool Program::Confirm(const std::vector<uint64_t>& pages, Thread& thread, uint64_t now,
                      Outbox* outbox) {
  std::shared_ptr<CodeMaps> maps = maps_;
  auto reached = maps ? maps->At(pages) : std::nullopt;
  // Its thread may have ended, or execed.
  if (!reached) reached = (maps = std::make_shared<CodeMaps>(thread.tid))->At(pages);
  maps_ = reached && maps->may_be_kept() ? maps : nullptr;
  if (!reached) return ConfirmWithoutQueries(*maps, pages, thread, now, outbox);
  const auto is_known = [&](const Outline& outline) { return code_.SurelyHas(outline); };
  if (std::all_of(reached->begin(), reached->end(), is_known)) return true;
  // If an exec is the cause, the recorder must hear of that first.
  if (NoticeExec(thread) || has_execed_) {
    CatchUp(thread, now, outbox);
    return Confirm(pages, thread, now, outbox);
  }
  for (const Outline& outline : *reached) {
    const auto code = is_known(outline) ? std::nullopt : maps->Describe(outline);
    if (!code) continue;
    if (!code_.Has(*code)) code_.Tell(*code, thread, now, outbox);
    code_.Hold(*code, *maps);
  }
  return true;
}

bool Program::ConfirmWithoutQueries(const CodeMaps& maps, const std::vector<uint64_t>& pages,
                                    Thread& thread, uint64_t now, Outbox* outbox) {
  std::vector<MappedCode> reached = code_.FilesAt(pages);
  const bool is_confirmed = std::all_of(
      reached.begin(), reached.end(), [&](const MappedCode& code) { return maps.StillHas(code); });
  if (!is_confirmed || FixedPages(thread) != fixed_pages_) {
    if (NoticeExec(thread) || has_execed_) CatchUpOnName(thread, now, outbox);
    if (now >= may_read_at_) {
      ReadMappings(thread, now, outbox);
      reached = code_.FilesAt(pages);
    } else if (!is_confirmed) {
      return false;
    }
  }
  for (const MappedCode& code : reached) {
    if (!code_.Has(code)) code_.Tell(code, thread, now, outbox);
  }
  return true;
}

}  // namespace unspool
