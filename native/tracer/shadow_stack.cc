#include "shadow_stack.h"

#include <algorithm>
#include <utility>

namespace unspool {
namespace {

constexpr size_t kMostParked = 1024;
constexpr size_t kMostCallSps = 16;
// Arguments on the stack, which `ret N` or a landing pad may have dropped.
constexpr Word kArgumentBytes = 256;
// A frame pointer lies this close to its CFA, even in a frame that is realigned.
constexpr Word kFrameRecordReach = 1024;

Word frames_made = 0;

// Whether memory, `shift` bytes on, still holds the return addresses of the first `count` frames.
bool IsIntact(const Space& space, const Frames& frames, size_t count, Word shift) {
  if (kLinkRegister) return shift == 0;
  return std::all_of(frames.begin(), frames.begin() + count, [&](const Frame& frame) {
    return frame.kind != Frame::Kind::kCalled ||
           space.WordAt(frame.cfa + shift - sizeof(Word)) == frame.return_address;
  });
}

// If the thread is where one of these frames returns to, drops that frame and those above it.
// Go moves a stack to make it larger, so with `may_move` it can be at a new address.
bool ReturnInto(const Space& space, Frames& frames, const Registers& now, bool may_move) {
  for (size_t depth = frames.size() - 1; depth > 0; depth--) {
    const Word shift = now[kSp] - frames[depth].cfa;
    if (frames[depth].return_address != now[kPc]) continue;
    if (shift != 0 && !(may_move && frames[depth].is_away)) continue;
    if (!IsIntact(space, frames, depth, shift)) continue;
    frames.resize(depth);
    for (Frame& frame : frames) {
      if (shift == 0 || frame.kind == Frame::Kind::kUnseen) continue;
      frame.cfa += shift;
      frame.lowest_sp += shift;
      frame.knows_registers = false;
      for (Word& sp : frame.call_sps) sp += shift;
    }
    return true;
  }
  return false;
}

}  // namespace

ShadowStack ShadowStack::Forked() const {
  ShadowStack copy = *this;
  for (Frame& frame : copy.frames_) frame.id = ++frames_made;
  return copy;
}

void ShadowStack::Push(Frame::Kind kind, Word return_address, Word cfa,
                       const Registers& registers) {
  std::vector<Word>& sps = frames_.back().call_sps;
  if (sps.size() < kMostCallSps && std::count(sps.begin(), sps.end(), cfa) == 0) sps.push_back(cfa);
  const bool is_call = kind == Frame::Kind::kCalled;
  frames_.push_back(
      {kind, ++frames_made, return_address, cfa, registers, is_call, registers[kSp], false, {}});
}

void ShadowStack::Enter(const Space& space, const Registers& now) {
  if (kLinkRegister) return Push(Frame::Kind::kCalled, now[*kLinkRegister], now[kSp], now);
  Push(Frame::Kind::kCalled, space.WordAt(now[kSp]), now[kSp] + sizeof(Word), now);
}

// The kernel's frame is the truth here: it may have wound the pc back to restart a system call.
void ShadowStack::EnterHandler(const Space& space, const Registers& now) {
  const Word pc = space.WordAt(SignalSlot(now, kPc)), sp = space.WordAt(SignalSlot(now, kSp));
  Push(Frame::Kind::kInterrupted, pc, sp, now);
  Enter(space, now);
}

void ShadowStack::LeaveHandler(const Context& context, const Registers& now) {
  if (top().kind != Frame::Kind::kInterrupted) return JumpOut(context, now);
  const Word pc = top().return_address, sp = top().cfa;
  if (now[kPc] == pc && now[kSp] == sp) return Return(context.channel, now);
  // The handler has changed the context: to skip an instruction or, as Go does, to fake a call.
  const bool fakes_call = now[kSp] == sp - sizeof(Word) && context.space.WordAt(now[kSp]) == pc;
  if (now[kSp] != sp && !fakes_call) return JumpOut(context, now);
  context.channel.Send(Message::kJumped, {top().id});
  frames_.pop_back();
  if (fakes_call) Enter(context.space, now);
}

void ShadowStack::Follow(const Context& context, Effect effect, const Registers& before,
                         const Registers& now) {
  Frame& frame = frames_.back();
  const Word sp = now[kSp];
  if (effect == Effect::kCall) return Enter(context.space, now);
  if (effect == Effect::kReturn || effect == Effect::kIndirectJump) {
    const Word slack = effect == Effect::kReturn ? kArgumentBytes : 0;
    const bool returns = now[kPc] == frame.return_address && sp - frame.cfa <= slack;
    if (returns && !is_empty()) return Return(context.channel, now);
    if (LeavesFrame(effect, now)) return JumpOut(context, now);
  } else if (effect == Effect::kLoadsSp && sp != before[kSp]) {
    frame.is_away = is_empty() || sp < frame.lowest_sp || sp > frame.cfa;
  }
  if (!frame.is_away) frame.lowest_sp = std::min(frame.lowest_sp, sp);
}

void ShadowStack::Return(Channel& channel, const Registers& now) {
  Word restored = 0;
  for (int number = 0; number < kPc; number++) {
    restored |= Word{now[number] == top().registers[number]} << number;
  }
  channel.Send(Message::kReturned, {top().id, restored});
  frames_.pop_back();
}

// Otherwise the jump is through a table, or a tail call.
bool ShadowStack::LeavesFrame(Effect effect, const Registers& now) const {
  const Frame& frame = top();
  if (is_empty()) return frame.is_away || effect == Effect::kReturn;
  if (kLinkRegister && effect == Effect::kReturn) return true;
  if (now[kSp] > frame.cfa || (now[kSp] == frame.cfa && !kLinkRegister)) return true;
  // clang's alloca loads the stack pointer too, but leaves the frame pointer in the frame.
  const bool is_anchored = frame.cfa - now[kFp] <= kFrameRecordReach;
  return frame.is_away && (effect == Effect::kReturn || !is_anchored);
}

// A longjmp, an exception's landing, or a switch to another stack.
void ShadowStack::JumpOut(const Context& context, const Registers& now) {
  context.channel.Send(Message::kJumped, {top().id});
  if (ReturnInto(context.space, frames_, now, false) || Unwind(now[kSp])) return;
  Park(context);
  Resume(context, now);
}

// Drops the frames above the one that this stack pointer belongs to, if there is one.
bool ShadowStack::Unwind(Word sp) {
  for (size_t depth = frames_.size() - 1; depth > 0; depth--) {
    const Frame& caller = frames_[depth - 1];
    const bool is_near_call = sp - frames_[depth].cfa <= kArgumentBytes && sp < caller.cfa;
    if (is_near_call || std::count(caller.call_sps.begin(), caller.call_sps.end(), sp) > 0) {
      frames_.resize(depth);
      return true;
    }
  }
  return false;
}

void ShadowStack::Park(const Context& context) {
  Frames frames = std::exchange(frames_, Frames(1));
  if (frames.size() == 1) return;
  for (size_t depth = 2; context.awaits_resumption && depth < frames.size(); depth++) {
    if (frames[depth].is_away) context.space.Plant(frames[depth].return_address, Mark::kResumption);
  }
  context.parked.push_front(std::move(frames));
  if (context.parked.size() > kMostParked) context.parked.pop_back();
}

bool ShadowStack::Resume(const Context& context, const Registers& now) {
  for (const bool may_move : {false, true}) {
    for (auto each = context.parked.begin(); each != context.parked.end(); ++each) {
      if (!ReturnInto(context.space, *each, now, may_move)) continue;
      frames_ = std::move(*each);
      context.parked.erase(each);
      return true;
    }
  }
  return false;
}

}  // namespace unspool
