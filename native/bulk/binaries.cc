// Passes over whole sections of a binary, and over the answers that are cached about one.
#include <functional>
#include <string_view>

#include "branches.h"
#include "exports.h"
#include "handle.h"
#include "ranges.h"

namespace unspool {
namespace {

// Within a range in which no sum or difference overflows.
int64_t OffsetOf(const Napi::Value& value) {
  return std::clamp(ToInteger(value), INT64_MIN / 4, INT64_MAX / 4);
}

// It tells damage, and is no defence against forgery. It may differ between builds of the addon.
Napi::Value Checksum(const Napi::CallbackInfo& call) {
  const Bytes bytes = ToSpan<uint8_t>(call[0]);
  const std::string_view text(reinterpret_cast<const char*>(bytes.begin()), bytes.size());
  return Napi::BigInt::New(call.Env(), uint64_t{std::hash<std::string_view>{}(text)});
}

double CallFindBranches(const Napi::CallbackInfo& call) {
  BranchFinder finder(ToSpan<uint8_t>(call[0]), OffsetOf(call[2]), OffsetOf(call[3]),
                      ToSpan<int32_t>(call[4]));
  return call[1].As<Napi::Boolean>() ? finder.SearchArm64() : finder.SearchX86();
}

double CallSelectBranches(const Napi::CallbackInfo& call) {
  return SelectBranches(ToSpan<int32_t>(call[0]), OffsetOf(call[1]), OffsetOf(call[2]),
                        ToSpan<int32_t>(call[3]));
}

void CallSortOrder(const Napi::CallbackInfo& call) {
  SortOrder(ToSpan<double>(call[0]), ToSpan<uint32_t>(call[1]));
}

void CallSortRanges(const Napi::CallbackInfo& call) {
  SortRanges(ToSpan<double>(call[0]), ToSpan<double>(call[1]));
}

double CallListSymbols(const Napi::CallbackInfo& call) {
  const SymbolChoice choice{ToSpan<double>(call[2]), ToNumber(call[3]),
                            call[4].As<Napi::Boolean>()};
  return ListSymbols(ToSpan<uint8_t>(call[0]), ToNumber(call[1]), choice, ToSpan<double>(call[5]));
}

double CallListUsualFdes(const Napi::CallbackInfo& call) {
  const FdeColumns found{ToSpan<double>(call[4]), ToSpan<double>(call[5]), ToSpan<double>(call[6])};
  return ListUsualFdes(ToSpan<uint8_t>(call[0]), ToNumber(call[1]), ToNumber(call[2]),
                       ToSpan<double>(call[3]), found);
}

template <double Count(const Napi::CallbackInfo&)>
Napi::Value Counted(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), Count(call));
}

const BulkExports kExports([](Napi::Env env, Napi::Object exports) {
  exports.Set("checksum", Napi::Function::New<Checksum>(env));
  exports.Set("findBranches", Napi::Function::New<Counted<CallFindBranches>>(env));
  exports.Set("selectBranches", Napi::Function::New<Counted<CallSelectBranches>>(env));
  exports.Set("sortOrder", Napi::Function::New<CallSortOrder>(env));
  exports.Set("sortRanges", Napi::Function::New<CallSortRanges>(env));
  exports.Set("listSymbols", Napi::Function::New<Counted<CallListSymbols>>(env));
  exports.Set("listUsualFdes", Napi::Function::New<Counted<CallListUsualFdes>>(env));
});

}  // namespace
}  // namespace unspool
