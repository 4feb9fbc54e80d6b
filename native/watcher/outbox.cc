#include "outbox.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace unspool {
namespace {

constexpr size_t kBatchHeaderBytes = 8 + sizeof(Totals);
constexpr size_t kMostUnsent = 256 << 20;

}  // namespace

Outbox::Outbox() : batch_(kBatchHeaderBytes) {}

void Outbox::Begin(Record type, pid_t pid, pid_t tid, uint64_t time, uint32_t misc) {
  record_ = batch_.size();
  const uint32_t header[] = {0, static_cast<uint32_t>(type), misc, 0};
  Add(header, sizeof header);
  AddIds(pid, tid);
  AddWords({time});
}

void Outbox::Add(const void* bytes, size_t count) {
  const char* first = static_cast<const char*>(bytes);
  batch_.insert(batch_.end(), first, first + count);
}

void Outbox::AddIds(pid_t first, pid_t second) {
  const pid_t ids[] = {first, second};
  Add(ids, sizeof ids);
}

void Outbox::AddText(std::string_view text) {
  Add(text.data(), text.size());
  batch_.resize((batch_.size() + 8) & ~size_t{7});
}

void Outbox::End() {
  const uint32_t size = static_cast<uint32_t>(batch_.size() - record_);
  memcpy(&batch_[record_], &size, sizeof size);
}

void Outbox::CloseBatch(const Totals& totals) {
  const uint64_t size = batch_.size();
  memcpy(&batch_[0], &size, sizeof size);
  memcpy(&batch_[sizeof size], &totals, sizeof totals);
  unsent_bytes_ += size;
  unsent_.push_back(std::move(batch_));
  batch_.assign(kBatchHeaderBytes, 0);
  is_urgent = false;
}

void Outbox::Send() {
  while (!unsent_.empty()) {
    const std::vector<char>& first = unsent_.front();
    const size_t left = first.size() - sent_of_first_;
    const ssize_t count =
        send(kRecorder, &first[sent_of_first_], left, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) return;
    // Once the recorder has gone, all counts as sent.
    sent_of_first_ += count < 0 ? left : count;
    if (sent_of_first_ < first.size()) continue;
    unsent_bytes_ -= first.size();
    sent_of_first_ = 0;
    unsent_.pop_front();
  }
}

bool Outbox::is_full() const { return unsent_bytes_ + batch_.size() > kMostUnsent; }

}  // namespace unspool
