// The steps that cannot fail: a plain rule whose words are at hand, and a caller in a binary.
// Each finds just what unwind/stepper.ts would. Every other step, and so every stop, is that one's.
#pragma once

#include "known_code.h"
#include "sample.h"

namespace unspool {

struct Processor {
  explicit Processor(const Napi::Value& facts)
      : sp(IntegerIn(facts, "sp")),
        fp(IntegerIn(facts, "fp")),
        pc(IntegerIn(facts, "pc")),
        address_mask(static_cast<uint64_t>(IntegerIn(facts, "addressMask")) << 32 | 0xffffffff) {}

  const size_t sp, fp, pc;
  const uint64_t address_mask;
};

class PlainSteps {
 public:
  enum Outcome { kTaken, kBeyondCopy, kUnusual };
  // A register that is not recovered is unknown, which makes a rule that needs it unusual.
  enum Recovers { kAllSaved, kFramePointer };

  // The copy starts at `stack_start`. `known` has a bit for each register but the pc.
  PlainSteps(const Processor& processor, Span<uint64_t> registers, uint32_t known, Bytes stack,
             uint64_t stack_start)
      : known(known), processor_(processor), stack_(stack), start_(stack_start) {
    std::copy_n(registers.Part(0, kMostRegisters).begin(), kMostRegisters, values_);
  }

  bool IsKnown(size_t reg) const { return reg < 32 && known >> reg & 1; }

  // Unless it is taken, nothing changes but `return_slot`.
  template <Recovers recovers>
  Outcome Take(Site* site, KnownCode* code, const Asker& asker) {
    if (site->rule < 0 || start_ > kHighestStack || !IsKnown(processor_.sp)) return kUnusual;
    const Rule* rule = &code->RuleOf(*site);
    if (!IsKnown(rule->cfa_register)) return kUnusual;
    // Places count from the start of the copy.
    const uint64_t base = registers[rule->cfa_register] - start_;
    const uint64_t top = registers[processor_.sp] - start_;
    if (base > kFurthestBase || top > stack_.size()) return kUnusual;
    const int64_t cfa = static_cast<int64_t>(base) + rule->cfa_offset;
    if (cfa < static_cast<int64_t>(top)) return kUnusual;

    uint64_t link;
    const Found found = Find(rule->link, cfa, top, *rule, &link);
    return_slot = found == kInRegister ? -1 : cfa + rule->link.slot;
    if (found == kMissing) return return_slot >= static_cast<int64_t>(top) ? kBeyondCopy : kUnusual;
    link &= processor_.address_mask;
    if (found == kAbsent || (link == registers[processor_.pc] && cfa == static_cast<int64_t>(top)))
      return kUnusual;
    uint64_t recovered[recovers == kAllSaved ? kMostRegisters : 1] = {};
    const auto wanted = [&] {
      if (recovers == kAllSaved) return Span(rule->saved.data(), rule->saved.size());
      return Span(&rule->frame_pointer, rule->frame_pointer.reg >= 0);
    };
    const size_t count = Span(recovered, std::size(recovered)).Part(0, wanted().size()).size();
    for (size_t at = 0; at < count; at++)
      if (Find(wanted()[at], cfa, top, *rule, &recovered[at]) >= kMissing) return kUnusual;
    const Site caller = code->At(link, true, asker);
    if (caller.id < 0) return kUnusual;

    // The question may have added rules, and so moved this one.
    rule = &code->RuleOf(*site);
    known = (known & rule->kept & ~rule->saved_bits) | 1u << processor_.sp;
    for (size_t at = 0; at < count; at++) {
      registers[wanted()[at].reg] = recovered[at];
      known |= 1u << (wanted()[at].reg & 31);
    }
    registers[processor_.sp] = start_ + cfa;
    registers[processor_.pc] = link;
    *site = caller;
    return kTaken;
  }

  const Span<uint64_t> registers{values_, kMostRegisters};
  uint32_t known;
  // Where the last step sought its return address, from the start of the copy. -1 for a register.
  int64_t return_slot = -1;

 private:
  enum Found { kOnStack, kInRegister, kMissing, kAbsent };
  // Above this, JavaScript's sums are rounded.
  static constexpr uint64_t kHighestStack = uint64_t{1} << 52;
  static constexpr uint64_t kFurthestBase = 1 << 24;
  // What the eBPF sampler puts for a page that was not in memory.
  static constexpr uint64_t kAbsentWord = 0xab5e17abab5e17ab;

  Found Find(Rule::Saved saved, int64_t cfa, int64_t top, const Rule& rule, uint64_t* value) const {
    const int64_t at = cfa + saved.slot;
    if (saved.slot == 0 || (at < top && saved.slot >= rule.lowest_popped)) {
      if (!IsKnown(saved.reg) || static_cast<size_t>(saved.reg) == processor_.pc) return kAbsent;
      *value = registers[saved.reg];
      return kInRegister;
    }
    if (at < top || at + 8 > static_cast<int64_t>(stack_.size())) return kMissing;
    *value = Load<uint64_t>(stack_, at);
    return *value == kAbsentWord ? kAbsent : kOnStack;
  }

  const Processor& processor_;
  const Bytes stack_;
  const uint64_t start_;
  uint64_t values_[kMostRegisters];
};

}  // namespace unspool
