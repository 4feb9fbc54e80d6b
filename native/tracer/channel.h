// The socket to the engine. engine/diagnose/verify/messages.ts reads what is written here.
//
// A message is 64-bit words: its type, its length in bytes, and its fields.
#pragma once

#include <initializer_list>
#include <vector>

#include "cpu.h"

namespace unspool {

enum class Message : Word { kStep, kReturned, kJumped, kLook, kEntered, kExited, kLimit, kFailed };
enum class Failure : Word { kTrace, kExec, kMemory, kNot64Bit };

class Channel {
 public:
  static constexpr int kDescriptor = 3;

  void Begin(Message type);
  void Add(std::initializer_list<Word> words) { words_.insert(words_.end(), words); }
  void Add(const Word* words, size_t count) { words_.insert(words_.end(), words, words + count); }
  void End();
  void Send(Message type, std::initializer_list<Word> words);
  void Flush();
  // Waits for the answer to a question: a count, and that many words.
  std::vector<Word> Receive();
  bool is_closed() const { return is_closed_; }

 private:
  void ReadFully(void* into, size_t size);

  std::vector<Word> words_;
  size_t message_start_ = 0;
  bool is_closed_ = false;
};

}  // namespace unspool
