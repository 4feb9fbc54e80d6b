// The two walks of the user stack: by the tables, and by frame pointers.
#pragma once

#include "lookup.h"
#include "machine.h"

// Only the stack and frame pointers are carried from frame to frame.
static __always_inline bool ReadRegister(struct Scratch* s, __u64 number) {
  if (number >= kRegisters) return false;
  CLAMP(number, kRegisters - 1);
  s->word = s->registers[number];
  return number == kFp ? s->has_frame_pointer : number == kSp || s->has_all_registers;
}

static long RestoreRegister(__u32 index, void* unused) {
  struct Scratch* s = ThisScratch();
  if (!s) return 1;
  __u64 number = index;
  CLAMP(number, kRegisters - 1);
  s->has_all_registers = ReadWord(s, s->cursor + 8 * SIGNAL_SLOT(number));
  s->registers[number] = s->word;
  return !s->has_all_registers;
}

static __always_inline enum Stop LeaveSignalFrame(struct Scratch* s) {
  s->cursor = s->registers[kSp] + kSignalContext;
  bpf_loop(kRegisters, RestoreRegister, 0, 0);
  s->is_exact = s->has_frame_pointer = true;
  return s->has_all_registers ? kGoOn : kUnreadable;
}

static __always_inline enum Stop FindCfa(struct Scratch* s, const struct Rule* rule, __u64* cfa) {
  if (!ReadRegister(s, rule->cfa_register)) return kRegisterUnknown;
  *cfa = s->word + rule->cfa_offset;
  const __u8 kind = rule->kind & kKindMask;
  if (kind == kPlt && (s->registers[kPc] & 15) >= rule->operand) *cfa += 8;
  if (kind != kLoad) return kGoOn;
  if (!ReadWord(s, *cfa)) return kUnreadable;
  *cfa = s->word + rule->operand;
  return kGoOn;
}

// Leaves it in the scratch's word.
static __always_inline enum Stop FindReturnAddress(struct Scratch* s, const struct Rule* rule,
                                                   __u64 cfa) {
  const __u8 how = rule->saved & 15;
  if (how == kAtCfa) return ReadWord(s, cfa + rule->return_value) ? kGoOn : kUnreadable;
#ifndef __x86_64__
  if (how == kUnchanged) return ReadRegister(s, kLink) ? kGoOn : kRegisterUnknown;
#endif
  if (how != kInOtherRegister) return kNotExpressible;
  return ReadRegister(s, rule->return_value) ? kGoOn : kRegisterUnknown;
}

static __always_inline void RecoverFramePointer(struct Scratch* s, const struct Rule* rule,
                                                __u64 cfa) {
  const __u8 how = rule->saved >> 4;
  if (how == kUnchanged) return;
  if (how == kAtFramePointer) {
    const __u64 slot = s->registers[kFp] + rule->frame_value;
    // gcc leaves this rule in place after `leave` has put the caller's value back.
    if (s->is_exact && (slot < s->registers[kSp] || slot >= cfa)) return;
    s->has_frame_pointer = s->has_frame_pointer && ReadWord(s, slot);
  } else if (how == kAtCfa) {
    s->has_frame_pointer = ReadWord(s, cfa + rule->frame_value);
  } else {
    s->has_frame_pointer = how == kInOtherRegister && ReadRegister(s, rule->frame_value);
  }
  s->registers[kFp] = s->word;
}

static __always_inline enum Stop ApplyRule(struct Scratch* s, const struct Rule* rule) {
  __u64 cfa;
  enum Stop stop = FindCfa(s, rule, &cfa);
  if (stop == kGoOn) stop = FindReturnAddress(s, rule, cfa);
  if (stop != kGoOn) return stop;
  const __u64 pc = Unsigned(s->word), sp = s->registers[kSp];
  if (cfa < sp || (cfa == sp && pc == s->registers[kPc])) return kNoProgress;
  RecoverFramePointer(s, rule, cfa);
  s->registers[kPc] = pc;
  s->registers[kSp] = cfa;
  s->has_all_registers = false;
  s->is_exact = rule->kind & kExactCaller;
  return kGoOn;
}

static __always_inline enum Stop FindCaller(struct Scratch* s) {
  const __u64 pc = s->registers[kPc];
  struct Rule rule = {};
  const enum Stop stop = FindRule(s, pc, &rule);
  if (stop == kUnknownCode) return stop;
  AddReading(s, kFrameMark, pc);
  s->frames++;
  if (stop != kGoOn) return stop;
  const __u8 kind = rule.kind & kKindMask;
  if (rule.kind & kInferred) s->has_guessed = true;
  if (kind == kOutermost) {
    // argc and argv, if they are there, prove the root that was inferred.
    if ((rule.kind & kInferred) && ReadWord(s, s->registers[kSp]))
      ReadWord(s, s->registers[kSp] + 8);
    return kRoot;
  }
  if (kind == kSwitch) return kStackSwitch;
  if (kind > kSwitch) return kNotExpressible;
  if (s->frames == kMostFrames) return kTooDeep;
  return kind == kSignal ? LeaveSignalFrame(s) : ApplyRule(s, &rule);
}

static long StepByTables(__u32 depth, void* unused) {
  struct Scratch* s = ThisScratch();
  if (!s) return 1;
  s->header.stop = FindCaller(s);
  return s->header.stop != kGoOn;
}

// Unlike the kernel's own walk, it may go down to another stack, as Go's runtime does.
static long StepByFramePointer(__u32 depth, void* unused) {
  struct Scratch* s = ThisScratch();
  if (!s || s->cursor % 8 != 0 || !ReadWord(s, s->cursor + 8)) return 1;
#ifdef __x86_64__
  // Past one of Go's switches there is no copy, and a caller that has no frame returns by this
  // word.
  if (s->header.stop != kRoot) ReadWord(s, s->cursor + 16);
#endif
  if (!ReadWord(s, s->cursor)) return 1;
  const bool is_going_down = s->word <= s->cursor;
  if (is_going_down && s->low-- == 0) return 1;
  s->cursor = s->word;
  return 0;
}

enum { kMostSwitches = 8 };

static __always_inline void WalkStack(struct Scratch* s) {
  s->mapping.start = s->mapping.end = 0;
  s->stretch_start = kNoStretch;
  s->has_guessed = false;
  s->is_exact = s->has_all_registers = s->has_frame_pointer = true;
  bpf_loop(kMostFrames, StepByTables, 0, 0);
  s->cursor = s->header.registers[kFp];
  s->low = kMostSwitches;
  bpf_loop(kMostFrames, StepByFramePointer, 0, 0);
}
