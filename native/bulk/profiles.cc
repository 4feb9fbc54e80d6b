// The loops over a profile's stacks, from its import to its export.
#include "exports.h"
#include "imports.h"
#include "lines.h"
#include "naming.h"
#include "sums.h"

namespace unspool::profiles {
namespace {

void FillSlots(const Napi::CallbackInfo& info) { Tree(info[0]).FillSlots(); }

const BulkExports kExports([](Napi::Env env, Napi::Object exports) {
  exports.Set("fillSlots", Napi::Function::New<FillSlots>(env));
  exports.Set("createWords", Napi::Function::New<Words::Create>(env));
  exports.Set("splitFolded", Napi::Function::New<SplitFolded>(env));
  exports.Set("readPprofSamples", Napi::Function::New<ReadPprofSamples>(env));
  exports.Set("addStacks", Napi::Function::New<AddStacks>(env));
  exports.Set("stacksToName", Napi::Function::New<StacksToName>(env));
  exports.Set("mergeStacks", Napi::Function::New<MergeStacks>(env));
  exports.Set("sumByNode", Napi::Function::New<SumByNode>(env));
  exports.Set("addToParents", Napi::Function::New<AddToParents>(env));
  exports.Set("linkChildren", Napi::Function::New<LinkChildren>(env));
  exports.Set("sumByFunction", Napi::Function::New<SumByFunction>(env));
  exports.Set("packTexts", Napi::Function::New<PackTexts>(env));
  exports.Set("orderLines", Napi::Function::New<OrderLines>(env));
  exports.Set("writeLines", Napi::Function::New<WriteLines>(env));
});

}  // namespace
}  // namespace unspool::profiles
