// The only part of Unspool that needs privilege. It loads the BPF program, attaches it to the
// threads that it is told of, and relays their records. It parses no binary and opens no path that
// it is sent. It exits when its standard input closes, which leaves nothing in the kernel.
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>

#include "../sampler.h"
#include "owner.h"
#include "pipe.h"
#include "program.h"

namespace unspool {
namespace {

constexpr uint64_t kLargestBudget = 4ull << 30;
constexpr uint64_t kShortestPeriod = 10'000;
constexpr size_t kSideRingBytes = 1 << 20;
// While the recorder is this far behind, samples stay in the ring.
constexpr size_t kLargestBacklog = 64 << 20;
// More than that and the ring together, so only a producer that outruns us reaches it.
constexpr size_t kLargestRelay = kLargestBacklog + 2 * kRingBytes;
// Only a recorder that asks without ever reading the replies reaches it.
constexpr size_t kMostUnsent = 2 * kLargestRelay;
// With the record that crosses it, within the largest answer that the recorder takes.
constexpr size_t kRecordBatchBytes = 64 << 10;
constexpr int kPollMilliseconds = 5;
constexpr uint64_t kReportNanoseconds = 40'000'000;

struct Start {
  uint64_t period_ns, budget_bytes;
  uint32_t kernel_frames, copy_bytes, copying, cpu_count;
};

class Loader {
 public:
  explicit Loader(Pipe& pipe) : pipe_(pipe) {}

  void Run() {
    while (pipe_.Exchange(kPollMilliseconds)) {
      uint32_t kind;
      for (std::string_view body; pipe_.Receive(&kind, &body);) Serve(kind, body);
      if (sampler_ && pipe_.unsent_bytes() < kLargestBacklog) Relay();
      if (pipe_.unsent_bytes() > kMostUnsent) pipe_.Flush();
    }
  }

 private:
  void Serve(uint32_t kind, std::string_view rest) {
    if ((kind == kStart) == program_.has_value())
      throw std::invalid_argument("start must come first, and once");
    if (kind == kStart) return Replying([&] { Begin(rest); });
    if (kind == kAttach) return Replying([&] { Attach(rest); });
    if (kind == kStop) return Stop();
    const uint64_t id = Take<uint64_t>(&rest);
    if (kind == kPutTable) return program_->PutTable(id, rest);
    if (kind == kRefuseTable) return program_->RefuseTable(id);
    if (kind == kDropProcess) return program_->DropProcess(static_cast<uint32_t>(id));
    if (kind == kPutReadProgram) return program_->PutReadProgram(static_cast<uint32_t>(id), rest);
    if (kind != kPutProcess) throw std::invalid_argument("a request is of an unknown kind");
    const auto labels = Take<LabelPlan>(&rest);
    program_->PutProcess(static_cast<uint32_t>(id), labels, rest);
  }

  // A refusal by the kernel is an answer: an errno, and the step that got it.
  template <typename Action>
  void Replying(Action action) {
    try {
      action();
      pipe_.Send(kReply, BytesOf(0));
    } catch (const std::system_error& error) {
      const std::string_view text = error.what();
      pipe_.Send(kReply, BytesOf(error.code().value()), text.substr(0, text.find(':')));
    }
  }

  void Begin(std::string_view rest) {
    const auto start = Take<Start>(&rest);
    if (start.period_ns < kShortestPeriod || start.budget_bytes > kLargestBudget ||
        start.copy_bytes > kLargestCopy || start.copying > (kCopyAlways | kCopyWhole) ||
        start.cpu_count == 0 || start.cpu_count > PossibleCpus()) {
      throw std::invalid_argument("a setting is out of range");
    }
    std::vector<int> cpus;
    // To the kernel, CPU -1 means all of them.
    while (cpus.size() < start.cpu_count) cpus.push_back(Take<uint16_t>(&rest));
    struct stat pid_namespace;
    if (stat("/proc/self/ns/pid", &pid_namespace) != 0) ThrowErrno("namespace");
    const Settings settings{static_cast<uint32_t>(pid_namespace.st_ino), start.kernel_frames,
                            start.copy_bytes, start.copying};
    program_.emplace(settings, start.budget_bytes, [this](std::string_view record) {
      SendFromRing(record);
      return pipe_.unsent_bytes() < kLargestRelay;
    });
    const EventOptions options{start.period_ns, 0, 0, start.kernel_frames != 0, program_->fd()};
    sampler_.emplace(options, cpus, kSideRingBytes);
  }

  void Attach(std::string_view rest) {
    const auto tid = Take<int32_t>(&rest);
    // To the kernel, 0 means ourselves and -1 every process.
    if (tid <= 0 || !sampler_) throw std::invalid_argument("there is no such thread to attach to");
    const bool at_exec = Take<uint32_t>(&rest) != 0;
    RequireOwner(tid);
    // It could run a setuid program between that check and the opening of its events.
    sampler_->Attach(tid, at_exec, [tid] { RequireOwner(tid); });
  }

  void Stop() {
    const uint64_t lost_records = sampler_ ? sampler_->Disable() : 0;
    if (sampler_) Relay();
    Totals totals = program_->ReadTotals();
    totals.lost += lost_records;
    pipe_.Send(kReply, BytesOf(0), BytesOf(totals));
  }

  // The end of a page's record may be unwritten, and so hold whatever the ring held before.
  void SendFromRing(std::string_view record) {
    const auto* page = reinterpret_cast<const StackPage*>(record.data());
    if (page->mark != 0) return pipe_.Send(kSample, record);
    const size_t first = offsetof(StackPage, time), end = offsetof(StackPage, bytes) + page->length;
    if (page->length > 0) pipe_.Send(kStackPage, record.substr(first, end - first));
  }

  void SendRecords(std::string_view rest) {
    while (!rest.empty()) {
      size_t size = 0;
      while (size < std::min(rest.size(), kRecordBatchBytes)) {
        std::string_view record = rest.substr(size);
        size += Take<perf_event_header>(&record).size;
      }
      pipe_.Send(kPerfRecords, rest.substr(0, size));
      rest.remove_prefix(size);
    }
  }

  // All that happened before the time that is sent last has been sent before it.
  void Relay() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    sampler_->Take(&records_);
    SendRecords({reinterpret_cast<const char*>(records_.data()), records_.size()});
    if (!program_->ConsumeSamples()) return;
    const uint64_t nanoseconds = now.tv_sec * 1'000'000'000ull + now.tv_nsec;
    const bool is_due = nanoseconds - last_report_ > kReportNanoseconds;
    if (!is_due && records_.empty()) return;
    const uint64_t lost_samples = program_->ReadTotals().lost;
    pipe_.Send(kCaughtUp, BytesOf(last_report_ = nanoseconds), BytesOf(lost_samples));
  }

  Pipe& pipe_;
  std::optional<Program> program_;
  std::optional<Sampler> sampler_;
  std::vector<uint8_t> records_;
  uint64_t last_report_ = 0;
};

}  // namespace
}  // namespace unspool

int main(int argc, char** argv) {
  // Ctrl-C reaches us too, and the recorder still wants what we hold.
  for (const int number : {SIGINT, SIGHUP, SIGPIPE}) signal(number, SIG_IGN);
  rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // Tells the recorder that sudo has finished reading a password from our input.
  if (argc > 1 && std::string(argv[1]) == "--greet") {
    if (puts("unspool has its rights") < 0 || fflush(stdout) != 0) return 1;
  }
  unspool::Pipe pipe;
  try {
    try {
      unspool::Loader(pipe).Run();
      pipe.Flush();
      return 0;
    } catch (const std::exception& error) {
      pipe.Send(unspool::kFailure, error.what());
      pipe.Flush();
      return 1;
    }
  } catch (const unspool::ParentGone&) {
    return 0;
  }
}
