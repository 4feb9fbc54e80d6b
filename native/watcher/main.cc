// Samples threads with no perf events: it reads those that sleep, and pauses those that run.
//
// usage: unspool-watcher [PROGRAM ARGUMENT...]
//
// Descriptor 5 is a socket to the recorder. A PROGRAM is run as our child, because Yama lets a
// process trace only its descendants. We then last as long as that child.
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "../scheduling.h"
#include "watcher.h"

namespace unspool {
namespace {

constexpr int kNotStarted = 127;
constexpr uint64_t kBatchNs = 40'000'000;
// A thread may take long to stop, or to stand still for long enough to be read.
constexpr uint64_t kPatienceNs = 1'000'000'000;
constexpr uint64_t kPromptStopNs = 150'000;
constexpr uint64_t kNever = UINT64_MAX;

// electron/engine/record/ptrace/protocol.ts writes these.
struct Request {
  enum Kind : int64_t { kConfigure, kAttach, kStart, kStop, kInstruction, kProgram } kind;
  int64_t first, second, flags;

  bool has(int bit) const { return (flags >> bit) & 1; }
};

class Session {
 public:
  Session(pid_t child, int child_signals) : child_(child), child_signals_(child_signals) {}

  void Run() {
    while (is_connected_ || child_ != 0 || MayStillStop()) {
      Wait();
      while (const auto stop = NextStop()) Serve(*stop);
      if (watcher_) watcher_->ForgetLostPauses();
      while (is_connected_ && Receive()) {
      }
      if (next_tick_ != kNever) Watch();
      ServePromptStops();
      if (Now() >= next_batch_ || (outbox_.is_urgent && next_batch_ != kNever)) CloseBatch(false);
      outbox_.Send();
    }
  }

 private:
  // Were we to leave first, a call that we have interrupted could fail.
  bool MayStillStop() const { return watcher_ && watcher_->is_pausing(); }

  void Wait() {
    const short events = POLLIN | (outbox_.has_unsent() ? POLLOUT : 0);
    pollfd watched[] = {{child_signals_, POLLIN, 0}, {is_connected_ ? kRecorder : -1, events, 0}};
    const uint64_t now = Now(), until = std::min({next_tick_, next_batch_,
                                                  MayStillStop() ? now + kBatchNs : kNever});
    const uint64_t wait = until > now ? until - now : 0;
    const timespec time{static_cast<time_t>(wait / 1'000'000'000),
                        static_cast<long>(wait % 1'000'000'000)};
    ppoll(watched, 2, until == kNever ? nullptr : &time, nullptr);
    has_request_ = (watched[1].revents & ~POLLOUT) != 0;
    signalfd_siginfo unused;
    if (watched[0].revents && read(child_signals_, &unused, sizeof unused) < 0) return;
  }

  // A thread stops within microseconds, and would stand for much longer while we woke from a sleep.
  void ServePromptStops() {
    for (const uint64_t until = Now() + kPromptStopNs; MayStillStop() && Now() < until;) {
      const auto stop = NextStop();
      stop ? Serve(*stop) : void(sched_yield());
    }
  }

  void Serve(const Stop& stop) {
    if (stop.tid == child_) {
      child_ = 0;
    } else {
      watcher_->Serve(stop);
    }
  }

  bool Receive() {
    if (!has_request_) return false;
    const ssize_t count = recv(kRecorder, reinterpret_cast<char*>(&request_) + received_,
                               sizeof request_ - received_, MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) return false;
    if (count <= 0) {
      is_connected_ = false;
      next_tick_ = next_batch_ = kNever;
      close(kRecorder);
    } else if ((received_ += count) == sizeof request_) {
      received_ = 0;
      Obey(request_);
    }
    return true;
  }

  void Obey(const Request& request) {
    if (request.kind == Request::kConfigure) {
      const Settings settings{static_cast<uint64_t>(request.first),
                              static_cast<uint64_t>(request.second),
                              request.has(0),
                              request.has(1),
                              request.has(2),
                              request.has(3)};
      watcher_ = std::make_unique<Watcher>(settings, &outbox_, child_);
      is_once_ = settings.once;
    } else if (request.kind == Request::kAttach) {
      watcher_->Attach(request.first, request.second, request.has(0), request.has(1));
    } else if (request.kind == Request::kStart) {
      next_tick_ = next_batch_ = Now();
      if (is_once_) ends_at_ = Now() + kPatienceNs;
    } else if (request.kind == Request::kInstruction) {
      instructions_.push_back(request.second);
    } else if (request.kind == Request::kProgram) {
      watcher_->SetReadProgram(request.first, instructions_);
      instructions_.clear();
    } else {
      ends_at_ = 0;
    }
  }

  void Watch() {
    if (Now() >= next_tick_ && ends_at_ != 0) next_tick_ = watcher_->Tick();
    if (Now() < ends_at_ && !watcher_->has_seen_all()) return;
    watcher_->Finish();
    CloseBatch(true);
    next_tick_ = next_batch_ = kNever;
  }

  void CloseBatch(bool is_last) {
    Totals totals = watcher_->totals();
    totals.is_last = is_last;
    outbox_.CloseBatch(totals);
    next_batch_ = totals.horizon + kBatchNs;
  }

  pid_t child_;
  const int child_signals_;
  Outbox outbox_;
  std::unique_ptr<Watcher> watcher_;
  bool is_connected_ = true, has_request_ = false, is_once_ = false;
  Request request_{};
  std::vector<uint64_t> instructions_;
  size_t received_ = 0;
  uint64_t next_tick_ = kNever, next_batch_ = kNever, ends_at_ = kNever;
};

}  // namespace
}  // namespace unspool

int main(int argc, char** argv) {
  using namespace unspool;
  if (fcntl(kRecorder, F_SETFD, FD_CLOEXEC) != 0) return kNotStarted;
  // No key of a terminal may end or stop us while we hold a thread.
  sigset_t all, original, children;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &original);
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  const int child_signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
  const pid_t child = argc > 1 && child_signals >= 0 ? fork() : 0;
  if (child < 0 || child_signals < 0) return kNotStarted;
  if (argc > 1 && child == 0) {
    sigprocmask(SIG_SETMASK, &original, nullptr);
    execv(argv[1], argv + 1);
    _exit(kNotStarted);
  }
  for (int descriptor = 0; descriptor < kRecorder; descriptor++) {
    if (descriptor != child_signals) close(descriptor);
  }
  AskToRunPromptly();
  Session(child, child_signals).Run();
}
