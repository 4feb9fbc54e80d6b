#include "observer.h"

#include <sys/syscall.h>

#include <algorithm>

#include "../scheduling.h"

namespace unspool {
namespace {

// About how long we take to learn that a thread has stopped.
constexpr uint64_t kNoticeNs = 30'000;
// A thread that we have pushed off its CPU began to wait this long before our round, at most.
constexpr uint64_t kOwnWakeNs = 20'000;
constexpr uint64_t kFreshNs = 200'000;
constexpr uint64_t kSlowPauseNs = 2'000'000;
// The scheduler's total of a running thread lags by less than this.
constexpr uint64_t kLagNs = 20'000'000;

bool OnlyWaits(int64_t call) {
#ifdef SYS_epoll_wait
  if (call == SYS_epoll_wait) return true;
#endif
  return call == SYS_epoll_pwait || ResumesUnnoticed(call);
}

}  // namespace

Observer::Observer(const Settings& settings, Outbox* outbox)
    : settings_(settings), outbox_(outbox), copier_(settings.fixed_bytes) {}

void Observer::TakeUsage(Thread& thread, const Usage& usage) {
  // A thread that execs takes over its leader's id, and brings its own totals.
  const bool is_leap =
      thread.is_settled && usage.run > thread.last.run + (Now() - thread.looked_at) + kLagNs;
  if (is_leap || usage.run < thread.last.run || usage.wait < thread.last.wait) {
    thread.first.run += usage.run - thread.last.run;
    thread.first.wait += usage.wait - thread.last.wait;
  } else {
    cpu_ns += usage.run - thread.last.run;
  }
  thread.last = usage;
}

void Observer::Report(Kind kind, Thread& thread, uint64_t now, const Standing& standing, char state,
                      const StackCopy* copy) {
  if (copy && outbox_->is_full()) {
    lost++;
    copy = nullptr;
  }
  const Usage &first = thread.first, &last = thread.last;
  outbox_->Begin(Record::kLook, thread.pid, thread.tid, now);
  outbox_->AddWords({static_cast<uint64_t>(kind), thread.reported_at, thread.looked_at,
                     last.run - first.run, last.wait - first.wait + thread.held_ns, last.turns,
                     static_cast<uint64_t>(state), static_cast<uint64_t>(standing.error),
                     static_cast<uint64_t>(standing.call)});
  outbox_->Add(standing.arguments.data(), sizeof standing.arguments);
  if (copy) {
    outbox_->AddWords({copy->is_32_bit, copy->chain.size(), copy->bytes});
    outbox_->Add(copy->chain.data(), 8 * copy->chain.size());
    outbox_->Add(copy->registers.data(), sizeof copy->registers);
    outbox_->Add(copy->room.data(), copy->bytes);
    const std::string_view read = runtimes.Take();
    outbox_->Add(read.data(), read.size());
  }
  outbox_->End();
  thread.reported_at = thread.looked_at;
  thread.is_reported = true;
}

const StackCopy* Observer::Complete(Thread& thread, Program& program, const StackCopy& copy,
                                    uint64_t now) {
  runtimes.Discard();
  // Where we pause nothing, another sampler hears of each mapping as it is made.
  if (settings_.pauses && !program.Confirm(copy.PagesPointedAt(), thread, now, outbox_)) {
    lost++;
    return nullptr;
  }
  if (runtimes.has_program(thread.pid) && copy.bytes > 0) {
    runtimes.Run(thread, copy.registers, copier_.TopOf(thread, copy.registers[kSp], now));
  }
  return &copy;
}

bool Observer::Look(Thread& thread, Program& program, uint64_t silence_ns) {
  const auto usage = thread.ReadUsage();
  if (!usage && settings_.wall && thread.is_settled) Report(Kind::kStill, thread, Now(), {});
  if (!usage) return false;
  if (pauses_.count(thread.tid)) return thread.ReadState() != 'Z';
  const uint64_t now = Now();
  if (program.is_held && (program.is_held = !program.NoticeExec(thread))) {
    thread.first = thread.last = *usage;
    thread.looked_at = thread.reported_at = thread.changed_at = now;
    return thread.ReadState() != 'Z';
  }
  const bool is_still = thread.is_settled && usage->turns == thread.last.turns;
  if (is_still) thread.looked_at = now;
  const uint64_t unreported = thread.looked_at - thread.reported_at;
  if (settings_.wall && thread.is_settled && unreported > (is_still ? silence_ns : 0)) {
    Report(Kind::kStill, thread, now, {});
  }
  if (is_still) return true;

  if (usage->turns != thread.last.turns || usage->run != thread.last.run) thread.changed_at = now;
  TakeUsage(thread, *usage);
  thread.is_settled = false;
  const Standing standing = thread.ReadStanding();
  if (standing.kind == Standing::Kind::kBlocked) LookAtBlocked(thread, program, standing);
  if (standing.kind != Standing::Kind::kRunnable) return standing.kind != Standing::Kind::kGone;

  thread.changed_at = now;
  // Without `wall`, each sample stands for a period on a CPU, and one may be taken in advance.
  const bool is_owed = (usage->run - thread.first.run) / settings_.period_ns + 1 >= thread.samples;
  if (settings_.pauses && standing.error == 0 && (settings_.wall || is_owed)) {
    BeginPause(thread, program, standing, 'R', now);
  } else if (settings_.wall || standing.error != 0) {
    Report(Kind::kRunnable, thread, thread.looked_at = now, standing, 'R');
  }
  return true;
}

void Observer::LookAtBlocked(Thread& thread, Program& program, const Standing& standing) {
  thread.is_settled = !settings_.wall;
  if (!settings_.wall) return;
  const char state = settings_.once ? thread.ReadState() : 0;
  if (thread.may_wake && state == 'S' && ResumesUnnoticed(standing.call)) {
    return BeginPause(thread, program, standing, state, Now());
  }
  const uint64_t now = Now();
  if (settings_.announces) program.CatchUp(thread, now, outbox_);
  const StackCopy* copy =
      standing.error ? nullptr
                     : Complete(thread, program, copier_.OfSleeping(thread, standing, now), now);
  // If it has had a turn since, the copy may be of two instants.
  const auto after = thread.ReadUsage();
  if (!after || after->turns != thread.last.turns) return;
  TakeUsage(thread, *after);
  thread.is_settled = true;
  Report(Kind::kBlocked, thread, thread.looked_at = now, standing, state, copy);
}

void Observer::BeginPause(Thread& thread, Program& program, Standing standing, char state,
                          uint64_t seen_at) {
  const uint64_t now = Now();
  if (const Registers* registers = remainders_.Find(thread.tid)) {
    thread.samples++;
    return Report(Kind::kPaused, thread, thread.looked_at = now, standing, state,
                  Complete(thread, program, copier_.OfHeld(thread, *registers, now), now));
  }
  // If we have been kept from our CPU, it may be well into a timed wait by now.
  if (state == 'R' && now - seen_at > kFreshNs) return;
  standing.error = RequestPause(thread.tid);
  if (standing.error == 0) {
    pauses_[thread.tid] = {now, round_began, thread.last, standing, state};
  } else if (state == 'R') {
    Report(Kind::kRunnable, thread, thread.looked_at = now, standing, state);
  } else {
    thread.may_wake = false;
  }
}

void Observer::Serve(const Stop& stop, Thread& thread, Program& program) {
  const auto found = pauses_.find(thread.tid);
  if (found == pauses_.end()) return Release(stop);
  const Pause pause = found->second;
  pauses_.erase(found);
  const uint64_t now = Now();
  const StackCopy& copy = copier_.OfPaused(thread, now);
  const int64_t call = SystemCallUnderWay(thread.tid).number;
  const Usage usage = thread.ReadUsage().value_or(thread.last);
  // Once it is let go, a young program may exec or end before we could read its mappings.
  const bool may_wait = program.IsSteady(now);
  if (settings_.announces && !may_wait) program.CatchUp(thread, now, outbox_);
  const StackCopy* completed = Complete(thread, program, copy, now);
  const bool may_be_cut = call >= 0 && stop.signal == 0 && !copy.is_32_bit;
  if (!may_be_cut || !remainders_.Begin(thread.tid, copy.registers)) Release(stop);
  thread.held_ns += Now() - now + std::min(now - pause.began, kNoticeNs);
  if (settings_.announces && may_wait) {
    // What is mapped now was not always so at the sample, and must bear a later time.
    program.CatchUpOnName(thread, program.NoticeExec(thread) ? Now() : now, outbox_);
    program.CatchUpOnCode(thread, Now(), outbox_);
  }
  // It was killed while it stood.
  if (copy.chain.empty() && !copy.is_32_bit) return;

  TakeUsage(thread, usage);
  // A thread that has been woken, and is queueing for a CPU, has used none where it is.
  const uint64_t queued = usage.wait - pause.usage.wait;
  // Its timer may have fired together with ours, so in a call that only waits, any queueing counts.
  const uint64_t ours = OnlyWaits(call) ? 0 : now - pause.round_began + kOwnWakeNs;
  const bool is_waking = call >= 0 && queued > ours;
  if (is_waking && !settings_.wall) return;
  thread.samples++;
  Report(is_waking ? Kind::kPausedOnWaking : Kind::kPaused, thread, thread.looked_at = now,
         pause.standing, pause.state, completed);
}

bool Observer::ServeRemainder(const Stop& stop) {
  if (remainders_.Find(stop.tid) == nullptr) return false;
  remainders_.Continue(stop);
  return true;
}

void Observer::Forget(pid_t tid) {
  pauses_.erase(tid);
  remainders_.Forget(tid);
}

void Observer::ForgetLostPauses() {
  const uint64_t now = Now();
  for (auto each = pauses_.begin(); each != pauses_.end();) {
    const bool is_lost = now - each->second.began > kSlowPauseNs && !IsPauseStillDue(each->first);
    each = is_lost ? pauses_.erase(each) : std::next(each);
  }
}

void Observer::Finish(Thread& thread) {
  const auto usage = thread.ReadUsage();
  if (!usage || (settings_.once && thread.is_reported)) return;
  const bool is_still = thread.is_settled && usage->turns == thread.last.turns;
  if (thread.is_settled && !is_still) Report(Kind::kStill, thread, Now(), {});
  TakeUsage(thread, *usage);
  Report(is_still ? Kind::kStill : Kind::kRunnable, thread, thread.looked_at = Now(), {},
         settings_.once ? thread.ReadState() : 0);
}

}  // namespace unspool
