// The loader's standard input and output. Both ways, a message is a u32 kind, a u32 length and that
// many bytes. record/ebpf/protocol.ts is the other end.
#pragma once

#include <cstdint>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace unspool {

enum Request : uint32_t {
  kStart = 1,
  kAttach,
  kPutTable,
  kRefuseTable,
  kPutProcess,
  kDropProcess,
  kStop,
  kPutReadProgram
};
enum Answer : uint32_t { kReply = 1, kPerfRecords, kSample, kCaughtUp, kFailure, kStackPage };

// Thrown once nobody reads our answers.
struct ParentGone {};

// Only Flush waits for the other end, so a busy recorder never keeps us from emptying the ring.
class Pipe {
 public:
  Pipe();

  // Writes and reads what it can, waiting at most this long. False once no more requests can come.
  bool Exchange(int milliseconds);
  // The next request that has arrived whole, if any. Its body lasts until the next exchange.
  bool Receive(uint32_t* kind, std::string_view* body);
  void Send(Answer kind, std::string_view first, std::string_view second = {});
  void Flush();
  size_t unsent_bytes() const { return unsent_bytes_; }

 private:
  void WriteSome();

  std::vector<char> read_buffer_;
  std::string input_;
  size_t received_ = 0;
  std::deque<std::string> output_;
  // Of the first block.
  size_t written_ = 0;
  size_t unsent_bytes_ = 0;
};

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

}  // namespace unspool
