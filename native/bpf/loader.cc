// The only part of Unspool that needs privilege. It loads the BPF program, attaches it to the
// threads that it is told of, and relays their records. It parses no binary and opens no path that
// it is sent. It exits when its standard input closes, which leaves nothing in the kernel.
//
// Both ways, a message is a u32 kind, a u32 length and that many bytes. See
// capture/ebpf/protocol.ts.
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>

#include "../sampler.h"
#include "program.h"

namespace unspool {
namespace {

enum Request : uint32_t {
  kStart = 1,
  kAttach,
  kPutTable,
  kRefuseTable,
  kPutProcess,
  kDropProcess,
  kStop
};
enum Answer : uint32_t { kReply = 1, kPerfRecords, kSample, kCaughtUp, kFailure };

constexpr uint32_t kLargestRequest = 16 << 20;
constexpr uint64_t kLargestBudget = 4ull << 30;
constexpr uint64_t kShortestPeriod = 10'000;
constexpr size_t kSideRingBytes = 1 << 20;
// More than the ring buffer holds, so only a producer that outruns us reaches it.
constexpr size_t kLargestRelay = 32 << 20;
constexpr int kPollMilliseconds = 5;
constexpr uint64_t kReportNanoseconds = 40'000'000;

struct Start {
  uint64_t period_ns, budget_bytes;
  uint32_t kernel_frames, copy_bytes, always_copy, cpu_count;
};

struct ParentGone {};

void Transfer(ssize_t (*move)(char*, size_t), char* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = move(bytes + done, size - done);
    if (count > 0) done += static_cast<size_t>(count);
    if (count == 0 || (count < 0 && errno != EINTR)) throw ParentGone{};
  }
}

void ReadFully(void* bytes, size_t size) {
  Transfer([](char* at, size_t count) { return read(0, at, count); }, static_cast<char*>(bytes),
           size);
}

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T Take(std::string_view* bytes) {
  if (bytes->size() < sizeof(T)) throw std::invalid_argument("a request is too short");
  T value;
  memcpy(&value, bytes->data(), sizeof value);
  bytes->remove_prefix(sizeof value);
  return value;
}

// Whoever had us started by sudo or pkexec may sample only what is theirs. The kernel shows a
// process that has gained privilege, and so may hold secrets, as root's.
void RequireOwner(pid_t tid) {
  const char* invoker = getenv("PKEXEC_UID") ? getenv("PKEXEC_UID") : getenv("SUDO_UID");
  const unsigned long uid = invoker ? strtoul(invoker, nullptr, 10) : 0;
  struct stat status;
  if (stat(("/proc/" + std::to_string(tid) + "/stat").c_str(), &status) != 0) {
    throw std::system_error(ESRCH, std::generic_category(), "attach");
  }
  if (uid != 0 && status.st_uid != uid)
    throw std::system_error(EPERM, std::generic_category(), "owner");
}

class Loader {
 public:
  void Run() {
    for (pollfd input{0, POLLIN, 0};;) {
      if (poll(&input, 1, kPollMilliseconds) > 0) Serve();
      if (sampler_) Relay();
      Flush();
    }
  }

  void Send(Answer kind, std::string_view first, std::string_view second = {}) {
    const uint32_t header[] = {kind, static_cast<uint32_t>(first.size() + second.size())};
    output_.append(BytesOf(header)).append(first).append(second);
  }

  void Flush() {
    Transfer([](char* at, size_t count) { return write(1, at, count); }, output_.data(),
             output_.size());
    output_.clear();
  }

 private:
  void Serve() {
    uint32_t header[2];
    ReadFully(header, sizeof header);
    const auto [kind, size] = header;
    if (size > kLargestRequest) throw std::invalid_argument("a request is too large");
    if ((kind == kStart) == program_.has_value())
      throw std::invalid_argument("start must come first, and once");
    std::string body(size, '\0');
    ReadFully(body.data(), size);
    std::string_view rest = body;
    if (kind == kStart) return Replying([&] { Begin(rest); });
    if (kind == kAttach) return Replying([&] { Attach(rest); });
    if (kind == kStop) return Stop();
    const uint64_t id = Take<uint64_t>(&rest);
    if (kind == kPutTable) return program_->PutTable(id, rest);
    if (kind == kRefuseTable) return program_->RefuseTable(id);
    if (kind == kDropProcess) return program_->DropProcess(static_cast<uint32_t>(id));
    if (kind != kPutProcess) throw std::invalid_argument("a request is of an unknown kind");
    const auto labels = Take<LabelPlan>(&rest);
    program_->PutProcess(static_cast<uint32_t>(id), labels, rest);
  }

  // A refusal by the kernel is an answer: an errno, and the step that got it.
  template <typename Action>
  void Replying(Action action) {
    try {
      action();
      Send(kReply, BytesOf(0));
    } catch (const std::system_error& error) {
      const std::string_view text = error.what();
      Send(kReply, BytesOf(error.code().value()), text.substr(0, text.find(':')));
    }
  }

  void Begin(std::string_view rest) {
    const auto start = Take<Start>(&rest);
    if (start.period_ns < kShortestPeriod || start.budget_bytes > kLargestBudget ||
        start.copy_bytes > kLargestCopy || start.cpu_count == 0 ||
        start.cpu_count > static_cast<uint32_t>(libbpf_num_possible_cpus())) {
      throw std::invalid_argument("a setting is out of range");
    }
    std::vector<int> cpus;
    // To the kernel, CPU -1 means all of them.
    while (cpus.size() < start.cpu_count) cpus.push_back(Take<uint16_t>(&rest));
    struct stat pid_namespace;
    if (stat("/proc/self/ns/pid", &pid_namespace) != 0) ThrowErrno("namespace");
    const Settings settings{static_cast<uint32_t>(pid_namespace.st_ino), start.kernel_frames,
                            start.copy_bytes, start.always_copy};
    program_.emplace(settings, start.budget_bytes, [this](auto sample) {
      Send(kSample, sample);
      return output_.size() < kLargestRelay;
    });
    const EventOptions options{start.period_ns, 0, 0, start.kernel_frames != 0, program_->fd()};
    sampler_.emplace(options, cpus, kSideRingBytes);
  }

  void Attach(std::string_view rest) {
    const auto tid = Take<int32_t>(&rest);
    // To the kernel, 0 means ourselves and -1 every process.
    if (tid <= 0 || !sampler_) throw std::invalid_argument("there is no such thread to attach to");
    RequireOwner(tid);
    sampler_->Attach(tid, Take<uint32_t>(&rest) != 0);
  }

  void Stop() {
    const uint64_t lost_records = sampler_ ? sampler_->Disable() : 0;
    if (sampler_) Relay();
    Totals totals = program_->ReadTotals();
    totals.lost += lost_records;
    Send(kReply, BytesOf(0), BytesOf(totals));
  }

  // All that happened before the time that is sent last has been sent before it.
  void Relay() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    sampler_->Take(&records_);
    if (!records_.empty())
      Send(kPerfRecords, {reinterpret_cast<const char*>(records_.data()), records_.size()});
    if (!program_->ConsumeSamples()) return;
    const uint64_t nanoseconds = now.tv_sec * 1'000'000'000ull + now.tv_nsec;
    const bool is_due = nanoseconds - last_report_ > kReportNanoseconds;
    if (is_due || !records_.empty()) Send(kCaughtUp, BytesOf(last_report_ = nanoseconds));
  }

  std::optional<Program> program_;
  std::optional<Sampler> sampler_;
  std::vector<uint8_t> records_;
  std::string output_;
  uint64_t last_report_ = 0;
};

}  // namespace
}  // namespace unspool

int main() {
  // Ctrl-C reaches us too, and the recorder still wants what we hold.
  for (const int number : {SIGINT, SIGHUP, SIGPIPE}) signal(number, SIG_IGN);
  rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  unspool::Loader loader;
  try {
    try {
      loader.Run();
    } catch (const std::exception& error) {
      loader.Send(unspool::kFailure, error.what());
      loader.Flush();
      return 1;
    }
  } catch (const unspool::ParentGone&) {
    return 0;
  }
}
