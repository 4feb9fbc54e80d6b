// Numbers the distinct pieces of a profile, such as the names of frames, so that JavaScript has to
// read each only once.
#pragma once

#include <string>
#include <string_view>

#include "results.h"

namespace unspool::profiles {

class Words {
 public:
  static Napi::Value Create(const Napi::CallbackInfo& info) {
    auto made = Napi::External<Words>::New(info.Env(), new Words,
                                           [](Napi::Env, Words* words) { delete words; });
    made.TypeTag(&kTag);
    return made;
  }

  static Words& Of(const Napi::Value& value) {
    const auto external = value.As<Napi::External<Words>>();
    if (!value.IsExternal() || !external.CheckTypeTag(&kTag))
      throw std::invalid_argument("the native code was given no table of words");
    return *external.Data();
  }

  int32_t NumberOf(Bytes bytes, size_t start, size_t end) {
    const Bytes piece = bytes.Part(start, end - start);
    const std::string_view word(reinterpret_cast<const char*>(piece.begin()), piece.size());
    const uint32_t hash = std::hash<std::string_view>()(word);
    Slot& slot = Find(hash, [&](int32_t number) { return At(number) == word; });
    if (slot.number >= 0) return slot.number;
    const int32_t number = starts_.size() - 1;
    slot = {hash, number};
    text_ += word;
    starts_.push_back(text_.size());
    fresh_.insert(fresh_.end(), {static_cast<uint32_t>(start), static_cast<uint32_t>(end)});
    if (2 * starts_.size() > slots_.size()) Grow();
    return number;
  }

  // The start and the end of each word that is new since the last time.
  Napi::Value TakeFresh(Napi::Env env) {
    const Napi::Value ranges = ToTypedArray(env, fresh_);
    fresh_.clear();
    return ranges;
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t number = -1;
  };
  static constexpr napi_type_tag kTag = {0x756e73706f6f6c20, 0x776f726473};

  std::string_view At(int32_t number) const {
    return {text_.data() + starts_[number], starts_[number + 1] - starts_[number]};
  }

  // The slot that matches, or else a free one.
  template <typename Matches>
  Slot& Find(uint32_t hash, Matches matches) {
    for (size_t at = hash;; at++) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number < 0 || (slot.hash == hash && matches(slot.number))) return slot;
    }
  }

  void Grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old)
      if (slot.number >= 0) Find(slot.hash, [](int32_t) { return false; }) = slot;
  }

  std::string text_;
  std::vector<size_t> starts_ = {0};
  std::vector<Slot> slots_ = std::vector<Slot>(256);
  std::vector<uint32_t> fresh_;
};

}  // namespace unspool::profiles
