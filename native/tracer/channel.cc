#include "channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace unspool {
namespace {

// Steps go in batches, so that the engine is not woken for each.
constexpr size_t kBatchWords = 8 << 10;

}  // namespace

void Channel::Begin(Message type) {
  message_start_ = words_.size();
  Add({static_cast<Word>(type), 0});
}

void Channel::End() {
  words_[message_start_ + 1] = (words_.size() - message_start_) * sizeof(Word);
  if (words_.size() >= kBatchWords) Flush();
}

void Channel::Send(Message type, std::initializer_list<Word> words) {
  Begin(type);
  Add(words);
  End();
}

void Channel::Flush() {
  const char* bytes = reinterpret_cast<const char*>(words_.data());
  for (size_t done = 0, size = words_.size() * sizeof(Word); done < size && !is_closed_;) {
    const ssize_t count = send(kDescriptor, bytes + done, size - done, MSG_NOSIGNAL);
    if (count >= 0) done += count;
    is_closed_ = count < 0 && errno != EINTR;
  }
  words_.clear();
}

void Channel::ReadFully(void* into, size_t size) {
  for (size_t done = 0; done < size && !is_closed_;) {
    const ssize_t count = read(kDescriptor, static_cast<char*>(into) + done, size - done);
    if (count > 0) done += count;
    is_closed_ = count == 0 || (count < 0 && errno != EINTR);
  }
}

std::vector<Word> Channel::Receive() {
  Flush();
  Word count = 0;
  ReadFully(&count, sizeof count);
  std::vector<Word> words(is_closed_ ? 0 : count);
  ReadFully(words.data(), words.size() * sizeof(Word));
  if (is_closed_) words.clear();
  return words;
}

}  // namespace unspool
