// Native state that JavaScript holds and hands back. It is freed with its holder.
#pragma once

#include <memory>

#include "arrays.h"

namespace unspool {

class Handle {
 public:
  virtual ~Handle() = default;
};

inline Napi::Value Wrap(Napi::Env env, std::unique_ptr<Handle> handle) {
  return Napi::External<Handle>::New(env, handle.release(),
                                     [](Napi::Env, Handle* held) { delete held; });
}

template <typename T>
T& Unwrap(const Napi::Value& value) {
  T* held = dynamic_cast<T*>(value.As<Napi::External<Handle>>().Data());
  if (!held) throw std::invalid_argument("the native code was given the wrong kind of handle");
  return *held;
}

inline int64_t ToInteger(const Napi::Value& value) { return value.As<Napi::Number>().Int64Value(); }

inline double ToNumber(const Napi::Value& value) { return value.As<Napi::Number>().DoubleValue(); }

}  // namespace unspool
