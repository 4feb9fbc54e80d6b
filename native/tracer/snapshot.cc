#include "snapshot.h"

#include <algorithm>

namespace unspool {
namespace {

constexpr Word kRedZone = 128;
// A rule that is wrong usually reads close to the right place.
constexpr Word kMargin = 256;
constexpr Word kLargestWindow = 4096;
// It holds the registers in a signal frame.
constexpr Word kNearSp = 1024;

// Its address, its length and its bytes. `start` may be unmapped where `needed` is not.
void AddWindow(Channel& channel, const Space& space, Word start, Word needed, Word end) {
  Word words[kLargestWindow / sizeof(Word)];
  size_t size = space.Read(start, words, end - start);
  if (size == 0) size = space.Read(start = needed, words, end - needed);
  channel.Add({start, size / sizeof(Word) * sizeof(Word)});
  channel.Add(words, size / sizeof(Word));
}

void AddMemory(Channel& channel, const Space& space, const Frame& frame, const Registers& now) {
  const Word sp = now[kSp], start = sp - kRedZone;
  const bool is_whole = sp <= frame.cfa && frame.cfa + kMargin - start <= kLargestWindow;
  const Word end = is_whole ? frame.cfa + kMargin : sp + kNearSp;
  AddWindow(channel, space, start, sp, end);
  const auto add_around = [&](Word address, Word reach) {
    if (address - start < end - start - 2 * sizeof(Word) || address < reach) return;
    AddWindow(channel, space, address - reach, address - sizeof(Word), address + reach);
  };
  add_around(frame.cfa, kNearSp);
  // Where the rules of the function's body lead, if the table leaves them on after the epilogue.
  add_around(now[kFp], kRedZone);
  add_around(sp + (frame.cfa - frame.lowest_sp), kRedZone);
}

}  // namespace

void SendStep(Channel& channel, const Space& space, const ShadowStack& stack,
              const Registers& now) {
  const Frame& frame = stack.top();
  channel.Begin(Message::kStep);
  channel.Add({space.id(), frame.id, static_cast<Word>(frame.kind), frame.is_away,
               frame.knows_registers, frame.return_address, frame.cfa,
               stack.below_top().return_address, stack.below_top().cfa});
  channel.Add(now.data(), now.size());
  channel.Add(frame.registers.data(), frame.registers.size());
  if (!stack.is_empty()) AddMemory(channel, space, frame, now);
  channel.End();
}

}  // namespace unspool
