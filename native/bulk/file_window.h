// Reads files by position, as a mapping would not survive one that shrinks.
#pragma once

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <vector>

#include "arrays.h"

namespace unspool {

// Returns how many bytes there were.
inline size_t ReadAt(int fd, uint64_t position, Bytes into) {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = pread(fd, into.begin() + done, into.size() - done, position + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "read");
    if (count > 0) done += count;
  }
  return done;
}

// For a reader that moves forward, and may want only a little of each record.
class FileWindow {
 public:
  static constexpr size_t kBytes = 128 << 10;

  FileWindow(int fd, uint64_t end) : fd_(fd), end_(end), buffer_(kBytes) {}

  // How much to read when less is asked for.
  void set_reach(size_t reach) { reach_ = reach; }

  // Shorter than `length` at the end. Valid until the next call.
  Bytes At(uint64_t position, size_t length) {
    if (position >= end_) return {};
    length = std::min<uint64_t>(length, end_ - position);
    const Bytes buffer(buffer_.data(), kBytes);
    if (position < start_ || position + length > start_ + filled_) {
      if (reach_ < kBytes) AskAhead(position);
      const size_t wanted = std::min<uint64_t>(std::max(length, reach_), end_ - position);
      filled_ = 0;
      filled_ = ReadAt(fd_, start_ = position, buffer.Part(0, wanted));
    }
    return buffer.Part(position - start_, std::min<uint64_t>(length, start_ + filled_ - position));
  }

 private:
  static constexpr size_t kAhead = 2 << 20;

  // Reads that skip would otherwise get a cold file from the disk a page at a time.
  void AskAhead(uint64_t position) {
    if (advised_ >= position + kAhead) return;
    advised_ = std::max(advised_, position);
    const uint64_t end = position + 2 * kAhead;
    if (IsInMemory(std::min(end, end_) - 1)) advised_ = end;
    for (; advised_ < end; advised_ += kBytes)
      posix_fadvise(fd_, advised_, kBytes, POSIX_FADV_WILLNEED);
  }

  // Advice about pages that are there already costs a fifth as much as copying them.
  bool IsInMemory(uint64_t position) const {
    uint8_t byte;
    const iovec into{&byte, 1};
    return preadv2(fd_, &into, 1, position, RWF_NOWAIT) == 1;
  }

  const int fd_;
  const uint64_t end_;
  std::vector<uint8_t> buffer_;
  uint64_t start_ = 0, advised_ = 0;
  size_t filled_ = 0, reach_ = kBytes;
};

}  // namespace unspool
