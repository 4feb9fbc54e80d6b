#include "space.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace unspool {

Space::Space(pid_t tid, const Space* parent) {
  static Word spaces_made = 0;
  id_ = ++spaces_made;
  memory_ = open(("/proc/" + std::to_string(tid) + "/mem").c_str(), O_RDWR);
  if (parent == nullptr) return;
  breakpoints_ = parent->breakpoints_;
  // One may have been lifted at the moment of the fork.
  for (const auto& [address, breakpoint] : breakpoints_) Replant(address);
}

Space::~Space() { close(memory_); }

size_t Space::Read(Word address, void* into, size_t size) const {
  return std::max<ssize_t>(0, pread(memory_, into, size, address));
}

Word Space::WordAt(Word address) const {
  Word word = 0;
  Read(address, &word, sizeof word);
  return word;
}

Code Space::CodeAt(Word address) const {
  Code code = {};
  Read(address, code.data(), code.size());
  for (auto each = breakpoints_.lower_bound(address);
       each != breakpoints_.end() && each->first + kTrap.size() <= address + code.size(); ++each) {
    const auto& original = each->second.original;
    std::copy(original.begin(), original.end(), code.begin() + (each->first - address));
  }
  return code;
}

void Space::Learn(const std::vector<Word>& answer) {
  // Those that are gone went with their library, and another may be in its place.
  for (auto each = breakpoints_.begin(); each != breakpoints_.end();) {
    each = HoldsTrap(each->first) ? std::next(each) : breakpoints_.erase(each);
  }
  code_.clear();
  for (size_t at = 0; at + 3 <= answer.size(); at += 3) {
    const Range range = {static_cast<Mark>(answer[at]), answer[at + 1], answer[at + 2]};
    if (range.mark == Mark::kCode || range.mark == Mark::kVdso) {
      code_.push_back(range);
    } else {
      Plant(range.start, range.mark);
    }
  }
}

std::optional<Mark> Space::CodeMark(Word address) const {
  for (const Range& range : code_) {
    if (range.start <= address && address < range.end) return range.mark;
  }
  return std::nullopt;
}

void Space::Forget(Word start, Word size) {
  const auto overlaps = [=](const Range& r) { return r.start < start + size && start < r.end; };
  code_.erase(std::remove_if(code_.begin(), code_.end(), overlaps), code_.end());
}

std::optional<Mark> Space::BreakpointAt(Word address) const {
  const auto found = breakpoints_.find(address);
  return found == breakpoints_.end() ? std::nullopt : std::optional(found->second.mark);
}

bool Space::HoldsTrap(Word address) const {
  char bytes[kTrap.size()];
  return std::string_view(bytes, Read(address, bytes, sizeof bytes)) == kTrap;
}

void Space::Plant(Word address, Mark mark) {
  Breakpoint breakpoint = {mark, {}};
  if (Read(address, breakpoint.original.data(), kTrap.size()) != kTrap.size()) return;
  if (breakpoints_.emplace(address, breakpoint).second) Replant(address);
}

// A write fails only if the memory has gone, and the breakpoint with it.
void Space::Lift(Word address) const {
  const char* original = breakpoints_.at(address).original.data();
  [[maybe_unused]] const ssize_t count = pwrite(memory_, original, kTrap.size(), address);
}

void Space::Replant(Word address) const {
  [[maybe_unused]] const ssize_t count = pwrite(memory_, kTrap.data(), kTrap.size(), address);
}

}  // namespace unspool
