// What JavaScript has said of addresses so far. Whatever is not known yet is asked, once.
// The questions and their answers are in electron/engine/unwind/plain-steps.ts.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "handle.h"

namespace unspool {

enum class Question {
  kRange,
  kSite,
  kChainSite,
  kKernelSite,
  kIsOrdinary,
  kIsNoRoot,
  kIsMapped,
  kProcess
};

// Valid during one call from JavaScript.
class Asker {
 public:
  Asker(const Napi::Value& function, const Napi::Value& answers)
      : function_(function.As<Napi::Function>()), answers_(ToSpan<double>(answers)) {}

  Span<double> Ask(Question question, double a, double b = 0, double c = 0) const {
    const Napi::Env env = function_.Env();
    const Napi::HandleScope scope(env);
    const auto number = [&](double value) { return Napi::Number::New(env, value); };
    function_({number(static_cast<int>(question)), number(a), number(b), number(c)});
    return answers_;
  }

 private:
  const Napi::Function function_;
  const Span<double> answers_;
};

// Slots count from the CFA, and lie below it.
struct Rule {
  struct Saved {
    int32_t reg, slot;
  };
  int32_t cfa_register, cfa_offset;
  // Its slot is 0 if the return address is in its register.
  Saved link;
  // The registers that stay known if they were.
  uint32_t kept;
  // A slot from here up that lies below the stack pointer has been popped into its register.
  int32_t lowest_popped;
  std::vector<Saved> saved;
  // Of those: a bit for each, and the frame pointer, whose register is negative if it is not one.
  uint32_t saved_bits = 0;
  Saved frame_pointer{-1, 0};
};

enum SiteFlag : uint32_t { kRoot = 1, kHost = 2, kShowsRecord = 4, kExits = 8 };

struct Site {
  int32_t id = -1;
  // Negative if the site has no plain rule.
  int32_t rule = -1;
  uint32_t flags = 0;
};

class KnownCode {
 public:
  void AddRule(Span<int32_t> words, int32_t frame_pointer) {
    Rule rule{words[0], words[1], {words[2], words[3]}, static_cast<uint32_t>(words[4]),
              words[5], {}};
    for (size_t at = 6; at < words.size(); at += 2)
      rule.saved.push_back({words[at], words[at + 1]});
    for (const Rule::Saved saved : rule.saved) {
      rule.saved_bits |= 1u << (saved.reg & 31);
      if (saved.reg == frame_pointer) rule.frame_pointer = saved;
    }
    rules_.push_back(std::move(rule));
  }

  const Rule& RuleOf(const Site& site) const { return rules_.at(site.rule); }

  // Addresses are from now on those of an address space whose mappings have this version.
  void Enter(int64_t version, double pid = -1, double time = 0) {
    pid_ = pid;
    time_ = time;
    if (ranges_ && version == version_) return;
    if (spaces_.size() >= kMostSpaces) spaces_.clear();
    ranges_ = &spaces_[version_ = version];
    last_ = {};
  }

  // Its id is negative unless the address is in a binary. A site of a chain comes without its rule.
  template <Question question = Question::kSite>
  Site At(uint64_t address, bool is_return, const Asker& asker) {
    // A call may be the last instruction of its mapping.
    const uint64_t within = address - is_return;
    if (!last_.Holds(within) && !FindRange(within, asker)) return {};
    const int64_t offset = address - last_.origin;
    return Intern(offset, 4 * last_.module + 2 * (question == Question::kChainSite) + is_return,
                  [&] { return asker.Ask(question, last_.module, offset, is_return); });
  }

  // Whether any code, in a binary or not, could return to this address.
  bool IsMapped(uint64_t address, const Asker& asker) const {
    return asker.Ask(Question::kIsMapped, address, pid_, time_)[0] > 0;
  }

  Site InKernel(uint64_t address, bool is_return, const Asker& asker) {
    const auto ask = [&] {
      return asker.Ask(Question::kKernelSite, address & 0xffffffff, address >> 32, is_return);
    };
    return Intern(address, -1 - is_return, ask);
  }

  // For `kIsOrdinary` and `kIsNoRoot`.
  bool Is(Question question, int32_t site, const Asker& asker) {
    std::vector<int8_t>& known = question == Question::kIsOrdinary ? ordinary_ : no_root_;
    if (known.size() <= static_cast<size_t>(site)) known.resize(2 * site + 1, kNotAsked);
    if (known[site] == kNotAsked) known[site] = asker.Ask(question, site)[0] > 0;
    return known[site];
  }

 private:
  static constexpr size_t kMostSpaces = 4096, kMostRanges = 4096;
  static constexpr uint64_t kExactAddresses = uint64_t{1} << 53;
  static constexpr int8_t kNotAsked = -1;
  static constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;

  struct Range {
    uint64_t start = 0, end = 0;
    int64_t origin = 0;
    int32_t module = 0;

    bool Holds(uint64_t address) const { return address - start < end - start; }
  };

  struct Entry {
    uint64_t offset = 0;
    int32_t tag = 0;
    Site site;
  };

  bool FindRange(uint64_t address, const Asker& asker) {
    const auto after = [&] {
      return std::upper_bound(ranges_->begin(), ranges_->end(), address,
                              [](uint64_t at, const Range& range) { return at < range.start; });
    };
    if (const auto next = after(); next != ranges_->begin() && next[-1].Holds(address)) {
      last_ = next[-1];
      return true;
    }
    if (address >= kExactAddresses) return false;
    const Span<double> answer = asker.Ask(Question::kRange, address, pid_, time_);
    // Both ends are 0 where no binary is mapped.
    if (!(answer[1] > answer[0])) return false;
    last_ = {static_cast<uint64_t>(answer[0]), static_cast<uint64_t>(answer[1]),
             static_cast<int64_t>(answer[2]), static_cast<int32_t>(answer[3])};
    if (ranges_->size() >= kMostRanges) ranges_->clear();
    ranges_->insert(after(), last_);
    return true;
  }

  Entry& EntryFor(uint64_t offset, int32_t tag) {
    const uint64_t mixed = (offset ^ static_cast<uint64_t>(tag) << 40) * kMixer;
    for (size_t slot = mixed >> shift_;; slot = (slot + 1) & (entries_.size() - 1)) {
      Entry& entry = entries_[slot];
      if (entry.site.id < 0 || (entry.offset == offset && entry.tag == tag)) return entry;
    }
  }

  template <typename Ask>
  Site Intern(uint64_t offset, int32_t tag, Ask ask) {
    if (const Entry& entry = EntryFor(offset, tag); entry.site.id >= 0) return entry.site;
    const Span<double> answer = ask();
    const Site site{static_cast<int32_t>(answer[0]), static_cast<int32_t>(answer[1]),
                    static_cast<uint32_t>(answer[2])};
    if (3 * ++count_ > 2 * entries_.size()) Grow();
    EntryFor(offset, tag) = {offset, tag, site};
    return site;
  }

  void Grow() {
    const auto old = std::exchange(entries_, std::vector<Entry>(2 * entries_.size()));
    shift_--;
    for (const Entry& entry : old)
      if (entry.site.id >= 0) EntryFor(entry.offset, entry.tag) = entry;
  }

  std::vector<Rule> rules_;
  // Open addressing, by the top bits of a product.
  std::vector<Entry> entries_ = std::vector<Entry>(1 << 10);
  int shift_ = 64 - 10;
  size_t count_ = 0;
  std::vector<int8_t> ordinary_, no_root_;
  // By version, in order of address.
  std::unordered_map<int64_t, std::vector<Range>> spaces_;
  std::vector<Range>* ranges_ = nullptr;
  Range last_;
  int64_t version_ = 0;
  double pid_ = -1, time_ = 0;
};

}  // namespace unspool
