#include "watcher.h"

#include <algorithm>
#include <utility>

#include "../scheduling.h"

namespace unspool {
namespace {

constexpr uint64_t kIdleAfterNs = 2'000'000'000;
// So many idle threads are all looked at each time. More get one part in `kIdleShare` of our time.
constexpr size_t kFewIdle = 16;
constexpr uint64_t kIdleShare = 150;
constexpr uint64_t kSlowTickNs = 10'000'000;
// We rest for this many times as long as a round took, and so use at most a quarter of a CPU.
constexpr uint64_t kRest = 3;
constexpr uint64_t kShortestSilenceNs = 100'000'000, kSilencePerThreadNs = 10'000'000;

}  // namespace

Watcher::Watcher(const Settings& settings, Outbox* outbox, pid_t keeper)
    : settings_(settings), outbox_(outbox), keeper_(keeper), observer_(settings, outbox) {}

Thread* Watcher::Add(pid_t pid, pid_t tid, uint64_t since) {
  const auto [entry, is_new] = threads_.try_emplace(tid, pid, tid);
  if (!is_new) return nullptr;
  programs_[pid].threads++;
  active_.push_back(tid);
  Thread& thread = entry->second;
  thread.looked_at = thread.reported_at = since;
  return &thread;
}

void Watcher::Attach(pid_t pid, pid_t tid, bool is_held, bool may_wake) {
  const uint64_t now = Now();
  Thread* thread = Add(pid, tid, now);
  if (thread == nullptr) return;
  if (root_ == 0) root_ = pid;
  thread->may_wake = may_wake;
  thread->first = thread->last = thread->ReadUsage().value_or(Usage{});
  Program& program = programs_[pid];
  program.is_held = is_held;
  program.CatchUp(*thread, now, nullptr);
}

void Watcher::SetReadProgram(pid_t pid, const std::vector<uint64_t>& code) {
  const bool is_first = !code.empty() && !observer_.runtimes.has_program(pid);
  observer_.runtimes.SetProgram(pid, code);
  if (!is_first || !settings_.wall) return;
  // Those that are asleep already have been read without it.
  for (auto& [tid, thread] : threads_) thread.is_settled &= thread.pid != pid;
}

void Watcher::Adopt(const Birth& birth) {
  const bool is_process = programs_.count(birth.pid) == 0;
  const bool is_orphan = keeper_ != 0 && birth.parent == keeper_;
  const pid_t parent = !is_process ? birth.pid : is_orphan ? root_ : birth.parent;
  if (!is_orphan && programs_.count(parent) == 0) return;
  if (threads_.count(birth.tid)) return;
  // A launched command may make a child before we have seen it exec.
  const auto maker = threads_.find(parent);
  if (maker != threads_.end() && programs_[parent].is_held) {
    observer_.Look(maker->second, programs_[parent], Silence());
  }
  if (maker != threads_.end() && settings_.announces) {
    programs_[parent].CatchUp(maker->second, Now(), outbox_);
  }
  if (is_process && programs_.count(parent)) {
    Program inherited = programs_[parent];
    inherited.threads = 0;
    inherited.NoteFork(Now());
    programs_[birth.pid] = inherited;
    observer_.runtimes.Inherit(birth.pid, parent);
  }
  Add(birth.pid, birth.tid, birth.after)->changed_at = Now();
  if (!settings_.announces) return;
  outbox_->Begin(Record::kFork, parent, parent, Now());
  outbox_->AddIds(birth.pid, parent);
  outbox_->AddIds(birth.tid, parent);
  outbox_->End();
}

void Watcher::Remove(pid_t tid) {
  const pid_t pid = threads_.at(tid).pid;
  outbox_->Begin(Record::kExit, pid, tid, Now());
  outbox_->AddIds(pid, pid);
  outbox_->AddIds(tid, tid);
  outbox_->End();
  threads_.erase(tid);
  observer_.Forget(tid);
  // A thread that execs goes on under its leader's id.
  if (tid != pid && threads_.count(pid) == 0) {
    Thread leader(pid, pid);
    if (leader.ReadStanding().kind != Standing::Kind::kGone) {
      Thread* heir = Add(pid, pid, Now());
      heir->first = heir->last = leader.ReadUsage().value_or(Usage{});
    }
  }
  if (--programs_[pid].threads == 0) programs_.erase(pid);
}

Thread* Watcher::Look(pid_t tid, uint64_t silence_ns) {
  Thread& thread = threads_.at(tid);
  if (settings_.once && thread.is_reported) return &thread;
  if (observer_.Look(thread, programs_[thread.pid], silence_ns)) return &thread;
  Remove(tid);
  return nullptr;
}

uint64_t Watcher::Silence() const {
  return std::max(kShortestSilenceNs, kSilencePerThreadNs * threads_.size());
}

void Watcher::LookAtIdle(uint64_t silence_ns, uint64_t until) {
  const bool is_few = idle_.size() <= kFewIdle;
  for (size_t left = idle_.size(); left > 0; left--) {
    const pid_t tid = idle_.front();
    idle_.pop_front();
    const Thread* thread = Look(tid, silence_ns);
    if (thread && thread->changed_at >= observer_.round_began) {
      active_.push_back(tid);
    } else if (thread) {
      idle_.push_back(tid);
    }
    if (!is_few && Now() > until) return;
  }
}

uint64_t Watcher::Tick() {
  const uint64_t began = observer_.round_began = Now();
  if (!settings_.once) {
    for (const Birth& birth : births_.Take(began)) Adopt(birth);
  }
  const uint64_t silence = Silence();
  for (const pid_t tid : std::exchange(active_, {})) {
    const Thread* thread = Look(tid, silence);
    if (thread == nullptr) continue;
    const bool is_idle = thread->is_settled && thread->changed_at + kIdleAfterNs < began;
    is_idle ? idle_.push_back(tid) : active_.push_back(tid);
  }
  LookAtIdle(silence, Now() + std::min(began - last_tick_, 1'000'000'000ul) / kIdleShare);
  last_tick_ = began;

  const bool is_quiet = active_.empty() && idle_.size() > kFewIdle;
  const uint64_t period = std::max(settings_.period_ns, is_quiet ? kSlowTickNs : 0);
  // At a steady beat, we could fall into step with the target's own timers.
  const uint64_t gap = period / 2 + std::uniform_int_distribution<uint64_t>(0, period)(random_);
  const uint64_t now = Now();
  return std::max(began + gap, settings_.once ? 0 : now + kRest * (now - began));
}

void Watcher::Finish() {
  for (auto& [tid, thread] : threads_) {
    if (settings_.wall && !programs_[thread.pid].is_held) observer_.Finish(thread);
  }
}

void Watcher::Serve(const Stop& stop) {
  const auto found = threads_.find(stop.tid);
  if (stop.has_ended) return observer_.Forget(stop.tid);
  if (observer_.ServeRemainder(stop)) return;
  if (found == threads_.end()) return Release(stop);
  observer_.Serve(stop, found->second, programs_[found->second.pid]);
}

bool Watcher::has_seen_all() const {
  return settings_.once && std::all_of(threads_.begin(), threads_.end(),
                                       [](const auto& each) { return each.second.is_reported; });
}

Totals Watcher::totals() const { return {Now(), observer_.cpu_ns, observer_.lost, false}; }

}  // namespace unspool
