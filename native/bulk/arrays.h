// JavaScript's typed arrays, as the bulk work sees them. JavaScript owns all such memory, and every
// access is checked, so a damaged input can cause an exception and nothing worse.
#pragma once

#include <napi.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace unspool {

[[noreturn, gnu::cold, gnu::noinline]] inline void OutOfBounds() {
  throw std::out_of_range("the native code was given an index outside its array");
}

// Valid until the call from JavaScript returns.
template <typename T>
class Span {
 public:
  Span() = default;
  Span(T* data, size_t size) : data_(data), size_(size) {}

  size_t size() const { return size_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }

  // A negative index becomes a huge one.
  T& operator[](size_t index) const {
    if (index >= size_) OutOfBounds();
    return data_[index];
  }

  Span Part(size_t start, size_t count) const {
    if (start > size_ || count > size_ - start) OutOfBounds();
    return {data_ + start, count};
  }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

using Bytes = Span<uint8_t>;

// Both of our processors are little-endian, as are the files.
template <typename T>
T Load(Bytes bytes, size_t at) {
  T value;
  memcpy(&value, bytes.Part(at, sizeof value).begin(), sizeof value);
  return value;
}

template <typename T>
constexpr napi_typedarray_type kKindOf = napi_uint8_array;
template <>
inline constexpr auto kKindOf<int32_t> = napi_int32_array;
template <>
inline constexpr auto kKindOf<uint32_t> = napi_uint32_array;
template <>
inline constexpr auto kKindOf<double> = napi_float64_array;

template <typename T>
Span<T> ToSpan(const Napi::Value& array) {
  napi_typedarray_type kind;
  size_t size;
  void* data;
  if (napi_get_typedarray_info(array.Env(), array, &kind, &size, &data, nullptr, nullptr) !=
          napi_ok ||
      kind != kKindOf<T> || (sizeof(T) != 1 && kind == napi_uint8_array)) {
    throw std::invalid_argument("the native code was given the wrong kind of array");
  }
  return {static_cast<T*>(data), size};
}

template <typename T>
Span<T> SpanIn(const Napi::Value& object, const char* key) {
  return ToSpan<T>(object.As<Napi::Object>().Get(key));
}

inline int64_t IntegerIn(const Napi::Value& object, const char* key) {
  return object.As<Napi::Object>().Get(key).As<Napi::Number>().Int64Value();
}

}  // namespace unspool
