#include "known_code.h"

#include <cstring>

namespace unspool {
namespace {

// PERF_RECORD_MISC_MMAP_BUILD_ID, which older headers lack.
constexpr uint32_t kHasBuildId = 1 << 14;
// Ours alone. The time stands where perf has the inode's generation.
constexpr uint32_t kHasTime = 1 << 16;

void Send(const MappedCode& code, const Thread& thread, uint64_t now, Outbox* outbox) {
  uint64_t identity[3] = {code.build_id.size(), code.inode, code.modified_ns - 1};
  memcpy(reinterpret_cast<char*>(identity) + 4, code.build_id.data(), code.build_id.size());
  outbox->Begin(Record::kMapping, thread.pid, thread.tid, now,
                !code.build_id.empty() ? kHasBuildId
                : code.modified_ns     ? kHasTime
                                       : 0);
  outbox->AddIds(thread.pid, thread.tid);
  outbox->AddWords(
      {code.start, code.end - code.start, code.offset, identity[0], identity[1], identity[2], 0});
  outbox->AddText(code.path);
  // It may be a runtime, whose frames are read only once the recorder has said how.
  outbox->is_urgent |= code.is_file();
  outbox->End();
}

}  // namespace

const KnownCode::Entry* KnownCode::Find(const Outline& outline) const {
  const auto found = by_start_.find(outline.start);
  return found != by_start_.end() && found->second.code.Fits(outline) ? &found->second : nullptr;
}

bool KnownCode::Has(const MappedCode& code) const {
  const Entry* entry = Find(code);
  return entry && entry->code == code && (entry->is_told || !code.is_file());
}

bool KnownCode::SurelyHas(const Outline& outline) const {
  const Entry* entry = Find(outline);
  return entry && (!outline.is_file() || (entry->held && entry->held->IsUnchanged()));
}

void KnownCode::Hold(const MappedCode& code, const CodeMaps& maps) {
  if (!code.is_file() || !Has(code)) return;
  by_start_.at(code.start).held = std::make_shared<HeldFile>(maps.PlaceOf(code), code.inode);
}

std::vector<MappedCode> KnownCode::List(const CodeMaps& maps) const {
  const auto outlines = maps.All();
  if (!outlines) return maps.ReadText();
  std::vector<MappedCode> all;
  for (const Outline& outline : *outlines) {
    const Entry* entry = Find(outline);
    if (auto code = entry ? entry->code : maps.Describe(outline)) all.push_back(std::move(*code));
  }
  return all;
}

void KnownCode::Put(const MappedCode& code, bool is_told) {
  auto next = by_start_.lower_bound(code.start);
  if (next != by_start_.begin() && std::prev(next)->second.code.end > code.start) --next;
  while (next != by_start_.end() && next->first < code.end) {
    Entry below = std::move(next->second), above = below;
    next = by_start_.erase(next);
    below.code.end = code.start;
    above.code.offset += code.end - above.code.start;
    above.code.start = code.end;
    for (const Entry& rest : {below, above}) {
      if (rest.code.start < rest.code.end) by_start_.emplace(rest.code.start, rest);
    }
  }
  by_start_.emplace(code.start, Entry{code, is_told, nullptr});
}

void KnownCode::Tell(const MappedCode& code, const Thread& thread, uint64_t now, Outbox* outbox) {
  Put(code, true);
  Send(code, thread, now, outbox);
}

bool KnownCode::TakeAll(const CodeMaps& maps, const Thread& thread, uint64_t now, Outbox* outbox) {
  const std::vector<MappedCode> all = List(maps);
  if (all.empty()) return false;
  // Generated code that comes back has new bytes, so it is to be told of again.
  auto mapped = all.begin();
  for (auto each = by_start_.begin(); each != by_start_.end();) {
    while (mapped != all.end() && mapped->start < each->first) ++mapped;
    const MappedCode& code = each->second.code;
    const bool stays = code.is_file() || (mapped != all.end() && *mapped == code);
    each = stays ? std::next(each) : by_start_.erase(each);
  }
  bool has_news = false;
  for (const MappedCode& code : all) {
    const Entry* entry = Find(code);
    if (entry && entry->code == code) continue;
    has_news = true;
    outbox ? Tell(code, thread, now, outbox) : Put(code, false);
  }
  return has_news;
}

std::vector<MappedCode> KnownCode::FilesAt(const std::vector<uint64_t>& addresses) const {
  std::vector<MappedCode> files;
  for (const uint64_t address : addresses) {
    const auto next = by_start_.upper_bound(address);
    if (next == by_start_.begin() || (!files.empty() && address < files.back().end)) continue;
    const MappedCode& code = std::prev(next)->second.code;
    if (code.is_file() && address < code.end) files.push_back(code);
  }
  return files;
}

}  // namespace unspool
