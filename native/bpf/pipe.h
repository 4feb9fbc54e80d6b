// The loader's standard input and output. Both ways, a message is a u32 kind, a u32 length and that
// many bytes. capture/ebpf/protocol.ts is the other end.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace unspool {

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

// Thrown once either direction has closed.
struct ParentGone {};

class Pipe {
 public:
  bool AwaitRequest(int milliseconds);
  // Returns the request's kind.
  uint32_t Receive(std::string* body);
  void Send(Answer kind, std::string_view first, std::string_view second = {});
  void Flush();
  size_t unsent_bytes() const { return output_.size(); }

 private:
  std::string output_;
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
