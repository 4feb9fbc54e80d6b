#include "pipe.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

namespace unspool {
namespace {

constexpr uint32_t kLargestRequest = 16 << 20;

template <typename Move>
void Transfer(Move move, int fd, void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = move(fd, static_cast<char*>(bytes) + done, size - done);
    if (count > 0) done += static_cast<size_t>(count);
    if (count == 0 || (count < 0 && errno != EINTR)) throw ParentGone{};
  }
}

}  // namespace

bool Pipe::AwaitRequest(int milliseconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, milliseconds) > 0;
}

uint32_t Pipe::Receive(std::string* body) {
  uint32_t header[2];
  Transfer(read, STDIN_FILENO, header, sizeof header);
  const auto [kind, size] = header;
  if (size > kLargestRequest) throw std::invalid_argument("a request is too large");
  body->resize(size);
  Transfer(read, STDIN_FILENO, body->data(), size);
  return kind;
}

void Pipe::Send(Answer kind, std::string_view first, std::string_view second) {
  const uint32_t header[] = {kind, static_cast<uint32_t>(first.size() + second.size())};
  output_.append(BytesOf(header)).append(first).append(second);
}

void Pipe::Flush() {
  Transfer(write, STDOUT_FILENO, output_.data(), output_.size());
  output_.clear();
}

}  // namespace unspool
