// Hands what a call has found to JavaScript.
#pragma once

#include <algorithm>
#include <vector>

#include "handle.h"

namespace unspool::profiles {

template <typename T>
Napi::Value ToTypedArray(Napi::Env env, const std::vector<T>& values) {
  auto array = Napi::TypedArrayOf<T>::New(env, values.size());
  std::copy(values.begin(), values.end(), array.Data());
  return array;
}

// The `Ends` of electron/engine/profile/views/bulk.ts.
inline Napi::Value ToEnds(Napi::Env env, const std::vector<int32_t>& nodes,
                          const std::vector<double>& weights) {
  auto ends = Napi::Object::New(env);
  ends.Set("nodes", ToTypedArray(env, nodes));
  ends.Set("weights", ToTypedArray(env, weights));
  return ends;
}

}  // namespace unspool::profiles
