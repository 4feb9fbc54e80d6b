#include "sampler.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cerrno>
#include <system_error>

namespace unspool {
namespace {

constexpr size_t kSmallestRing = 128 << 10;  // holds a sample with the largest stack copy
constexpr size_t kAllRings = 256 << 20;
constexpr size_t kLargestQueue = 256 << 20;

}  // namespace

Sampler::Sampler(const EventOptions& options, const std::vector<int>& cpus, size_t largest_ring)
    : options_(options), stop_signal_(eventfd(0, EFD_CLOEXEC)) {
  if (stop_signal_.get() < 0) ThrowErrno("eventfd");
  MapRings(cpus, largest_ring);
  drainer_ = std::thread(&Sampler::DrainUntilStopped, this);
}

Sampler::~Sampler() {
  eventfd_write(stop_signal_.get(), 1);
  drainer_.join();
}

// Rings are locked memory, of which an ordinary user has little: take the largest that fit.
void Sampler::MapRings(const std::vector<int>& cpus, size_t largest) {
  const int register_count = __builtin_popcountll(options_.register_mask);
  for (ring_bytes_ = largest;; ring_bytes_ /= 2) {
    const bool last_try = ring_bytes_ == kSmallestRing;
    if (!last_try && ring_bytes_ * cpus.size() > kAllRings) continue;
    try {
      for (int cpu : cpus) {
        rings_.push_back(std::make_unique<Ring>(cpu, ring_bytes_, register_count));
      }
      return;
    } catch (const std::system_error& error) {
      const int code = error.code().value();
      if (last_try || (code != EPERM && code != ENOMEM)) throw;
      rings_.clear();
    }
  }
}

// The kernel maps inherited events only per CPU, so each thread needs an event on every CPU.
void Sampler::Attach(pid_t tid, bool enable_on_exec, const std::function<void()>& approve) {
  std::vector<Descriptor> opened;
  for (const auto& ring : rings_) {
    opened.push_back(OpenSamplingEvent(options_, tid, ring->cpu(), enable_on_exec));
    if (ioctl(opened.back().get(), PERF_EVENT_IOC_SET_OUTPUT, ring->fd()) != 0) ThrowErrno("ioctl");
  }
  if (approve) approve();
  for (const Descriptor& event : opened) {
    if (!enable_on_exec && ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) ThrowErrno("ioctl");
  }
  for (Descriptor& event : opened) events_.push_back(std::move(event));
}

void Sampler::Take(std::vector<uint8_t>* records) {
  records->clear();
  std::lock_guard<std::mutex> lock(mutex_);
  for (const auto& ring : rings_) ring->Drain(&queue_);
  queue_.swap(*records);
}

uint64_t Sampler::Disable() {
  uint64_t lost = 0;
  for (const Descriptor& event : events_) {
    ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
    lost += ReadLostCount(event);
  }
  return lost;
}

void Sampler::DrainUntilStopped() {
  pthread_setname_np(pthread_self(), "unspool-drain");
  // Helps when busy targets fill every CPU. An ordinary user is refused, which is fine.
  setpriority(PRIO_PROCESS, static_cast<id_t>(syscall(SYS_gettid)), -10);

  std::vector<pollfd> watched{{stop_signal_.get(), POLLIN, 0}};
  for (const auto& ring : rings_) watched.push_back({ring->fd(), POLLIN, 0});
  while (watched[0].revents == 0) {
    if (poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR) return;
    std::lock_guard<std::mutex> lock(mutex_);
    // Past the limit the rings fill up, and the kernel counts what it drops.
    if (queue_.size() >= kLargestQueue) continue;
    for (const auto& ring : rings_) ring->Drain(&queue_);
  }
}

}  // namespace unspool
