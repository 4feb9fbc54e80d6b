// The plain steps as JavaScript calls them: within its own walk of one sample, or for a batch.
#include <cmath>

#include "batch.h"
#include "exports.h"

namespace unspool {
namespace {

Napi::Value NewWalker(const Napi::CallbackInfo& info) {
  return Wrap(info.Env(), std::make_unique<Walker>(info[0]));
}

void AddRule(const Napi::CallbackInfo& info) {
  Walker& walker = Unwrap<Walker>(info[0]);
  walker.code.AddRule(ToSpan<int32_t>(info[1]), walker.processor.fp);
}

Bytes ViewedBytes(const Napi::Value& value) {
  const auto view = value.As<Napi::DataView>();
  return {static_cast<uint8_t*>(view.Data()), view.ByteLength()};
}

// Adds frames to the columns of unwind/frame-list.ts, and leaves the last one's registers.
void TakeSteps(const Napi::CallbackInfo& info) {
  enum { kVersion, kStackStart, kStackOffset, kStackLength, kKnown, kDepth, kRoom, kIsReturn };
  Walker& walker = Unwrap<Walker>(info[0]);
  const Processor& processor = walker.processor;
  const Asker asker(info[1], info[2]);
  const auto state = ToSpan<double>(info[3]);
  const Bytes stack = ViewedBytes(info[4]).Part(state[kStackOffset], state[kStackLength]);
  uint64_t values[kMostRegisters];
  const auto halves = ToSpan<uint32_t>(info[5]).Part(0, 2 * kMostRegisters);
  memcpy(values, halves.begin(), sizeof values);
  const auto sites = ToSpan<int32_t>(info[6]);
  const auto addresses = ToSpan<double>(info[7]), slots = ToSpan<double>(info[8]),
             frame_pointers = ToSpan<double>(info[9]), stack_pointers = ToSpan<double>(info[10]);

  const double start = state[kStackStart];
  if (!(start >= 0 && start < 0x1p53)) return;
  PlainSteps steps(processor, {values, kMostRegisters}, state[kKnown], stack, start);
  walker.code.Enter(state[kVersion]);
  size_t depth = state[kDepth];
  Site site = walker.code.At(steps.registers[processor.pc], state[kIsReturn] > 0, asker);
  // A runtime may have put a site there that its address does not lead to.
  if (site.id != sites[0]) return;
  for (size_t added = 0; depth < state[kRoom]; depth++) {
    if (steps.Take<PlainSteps::kAllSaved>(&site, &walker.code, asker) != PlainSteps::kTaken) break;
    sites[added++] = site.id;
    addresses[depth] = steps.registers[processor.pc];
    slots[depth] = steps.return_slot < 0 ? NAN : start + steps.return_slot;
    frame_pointers[depth] = steps.IsKnown(processor.fp) ? 1.0 * steps.registers[processor.fp] : NAN;
    stack_pointers[depth] = steps.registers[processor.sp];
  }
  memcpy(halves.begin(), steps.registers.begin(), sizeof values);
  state[kKnown] = steps.known;
  state[kDepth] = depth;
}

Napi::Value NewProcessList(const Napi::CallbackInfo& info) {
  return Wrap(info.Env(), std::make_unique<ProcessList>());
}

// The arguments of both kinds of batch begin alike.
template <typename Run>
Napi::Value RunBatch(const Napi::CallbackInfo& info, Run run) {
  const Asker asker(info[1], info[2]);
  Batch batch(&Unwrap<Walker>(info[0]), asker, info[3]);
  auto& source = Unwrap<SampleSource>(info[4]);
  source.Borrow(info[5]);
  return Napi::Number::New(info.Env(), run(batch, &source, ToInteger(info[6]), ToInteger(info[7])));
}

Napi::Value InternBatch(const Napi::CallbackInfo& info) {
  StackColumns columns(info[8], info[9]);
  return RunBatch(info, [&](Batch& batch, SampleSource* source, size_t first, size_t end) {
    return batch.Intern(source, first, end, &columns);
  });
}

Napi::Value ListBatch(const Napi::CallbackInfo& info) {
  return RunBatch(info, [&](Batch& batch, SampleSource* source, size_t first, size_t end) {
    return batch.List(source, first, end, ToSpan<int32_t>(info[8]));
  });
}

const BulkExports kExports([](Napi::Env env, Napi::Object exports) {
  exports.Set("newWalker", Napi::Function::New<NewWalker>(env));
  exports.Set("addRule", Napi::Function::New<AddRule>(env));
  exports.Set("takeSteps", Napi::Function::New<TakeSteps>(env));
  exports.Set("newProcessList", Napi::Function::New<NewProcessList>(env));
  exports.Set("internBatch", Napi::Function::New<InternBatch>(env));
  exports.Set("listBatch", Napi::Function::New<ListBatch>(env));
});

}  // namespace
}  // namespace unspool
