// Passes over whole sections of a binary, and over the answers that are cached about one.
#include <functional>
#include <string_view>

#include "arrays.h"
#include "exports.h"

namespace unspool {
namespace {

// It tells damage, and is no defence against forgery. It may differ between builds of the addon.
Napi::Value Checksum(const Napi::CallbackInfo& call) {
  const Bytes bytes = ToSpan<uint8_t>(call[0]);
  const std::string_view text(reinterpret_cast<const char*>(bytes.begin()), bytes.size());
  return Napi::BigInt::New(call.Env(), uint64_t{std::hash<std::string_view>{}(text)});
}

const BulkExports kExports([](Napi::Env env, Napi::Object exports) {
  exports.Set("checksum", Napi::Function::New(env, Checksum));
});

}  // namespace
}  // namespace unspool
