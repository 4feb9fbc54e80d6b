// What is written for each frame of a line.
#pragma once

#include <algorithm>
#include <string_view>

#include "results.h"

namespace unspool::profiles {

// By label, a text in UTF-8 and then one byte that parts it from the next frame.
class FrameTexts {
 public:
  explicit FrameTexts(const Napi::Value& texts)
      : bytes_(SpanIn<uint8_t>(texts, "bytes")), starts_(SpanIn<double>(texts, "starts")) {}

  std::string_view Of(size_t label, bool is_last) const {
    const size_t start = starts_[label], end = starts_[label + 1];
    const Bytes text = bytes_.Part(start, end - start - is_last);
    return {reinterpret_cast<const char*>(text.begin()), text.size()};
  }

 private:
  const Bytes bytes_;
  const Span<double> starts_;
};

// JavaScript's order, which is that of UTF-16: U+E000 to U+FFFF come after the higher planes.
inline bool IsBefore(std::string_view a, std::string_view b) {
  const size_t shorter = std::min(a.size(), b.size());
  size_t at = 0;
  while (at + 8 <= shorter && memcmp(&a[at], &b[at], 8) == 0) at += 8;
  while (at < shorter && a[at] == b[at]) at++;
  if (at == shorter) return a.size() < b.size();
  const auto rank = [](uint8_t byte) { return byte == 0xee || byte == 0xef ? byte + 0x100 : byte; };
  return rank(a[at]) < rank(b[at]);
}

// Makes `FrameTexts` of an array of strings, and the separator's code.
inline Napi::Value PackTexts(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto strings = info[0].As<Napi::Array>();
  const uint32_t count = strings.Length();
  // With no room, it only measures. Otherwise it ends the text with a zero.
  const auto encode = [&](uint32_t at, Bytes room) {
    const Napi::HandleScope scope(env);
    size_t size = 0;
    char* const into = reinterpret_cast<char*>(room.begin());
    if (napi_get_value_string_utf8(env, strings.Get(at), into, room.size(), &size) != napi_ok)
      throw std::invalid_argument("the native code was given a name that is no string");
    return size;
  };
  std::vector<double> starts = {0};
  size_t longest = 0;
  for (uint32_t at = 0; at < count; at++) {
    const size_t size = encode(at, {}) + 1;
    starts.push_back(starts.back() + size);
    longest = std::max(longest, size);
  }
  const auto bytes = Napi::Uint8Array::New(env, starts.back());
  const Bytes all = ToSpan<uint8_t>(bytes);
  const uint8_t separator = ToInteger(info[1]);
  for (uint32_t at = 0; at < count; at++) {
    const Bytes room = all.Part(starts[at], starts[at + 1] - starts[at]);
    encode(at, room);
    room[room.size() - 1] = separator;
  }
  auto texts = Napi::Object::New(env);
  texts.Set("bytes", bytes);
  texts.Set("starts", ToTypedArray(env, starts));
  texts.Set("longest", static_cast<double>(longest));
  return texts;
}

}  // namespace unspool::profiles
