// A perf.data's samples in order of time, for formats/perf-data/sample-store.ts.
#include <cfloat>

#include "../reporting.h"
#include "exports.h"
#include "perf_index.h"

namespace unspool {
namespace {

struct SharedIndex : Handle {
  std::shared_ptr<PerfIndex> index;
};

PerfIndex& IndexIn(const Napi::Value& handle) { return *Unwrap<SharedIndex>(handle).index; }

class PerfSamples : public SampleSource {
 public:
  PerfSamples(std::shared_ptr<PerfIndex> index, Span<int32_t> numbers, double earliest)
      : index_(index), numbers_(numbers.begin(), numbers.end()), earliest_(earliest) {
    sample_.registers = {registers_, kMostRegisters};
  }

  const StoredSample& Stored(size_t index) const { return index_->samples.at(index); }

  // Empty if the file has shrunk.
  std::optional<Bytes> Body(size_t index) {
    if (index < first_ || index >= first_ + starts_.size()) {
      // A reader that jumps about gets no more than it uses.
      wanted_ = index == first_ + starts_.size() ? std::min(2 * wanted_, kBatchSamples) : 1;
      if (!ReadBatch(index)) return {};
    }
    return Bytes(batch_, sizeof batch_).Part(starts_[index - first_], Stored(index).length);
  }

  const Sample* At(size_t index) override {
    const StoredSample& stored = Stored(index);
    const auto found = index_->layouts.find(stored.event);
    if (found == index_->layouts.end() || !(std::abs(stored.time) < DBL_MAX)) return nullptr;
    const PerfLayout& layout = found->second;
    std::optional<Bytes> body;
    // JavaScript reads it again, and reports the failure.
    try {
      body = Body(index);
    } catch (const std::system_error&) {
    }
    const auto parts = body ? layout.Measure(*body) : std::nullopt;
    if (!parts) return nullptr;
    layout.ReadFields(*body, *parts, &sample_);
    layout.ReadChains(*body, *parts, stored.misc, &chains_);
    if (chains_.cookie) {
      const auto* deferred = index_->deferred.Find(*chains_.cookie);
      if (!deferred || chains_.kernel.size() + deferred->size() >= kLongestChain) return nullptr;
      chains_.user = *deferred;
    }
    sample_.kernel_chain = {chains_.kernel.data(), chains_.kernel.size()};
    sample_.user_chain = {chains_.user.data(), chains_.user.size()};
    sample_.in_kernel = (stored.misc & kModeMask) == kKernelMode;
    sample_.event = numbers_.at(stored.event);
    sample_.time = stored.time - earliest_;
    return &sample_;
  }

 private:
  // A batch fits a processor's cache.
  static constexpr size_t kBatchBytes = 256 << 10, kBatchSamples = 1024;
  // To copy this much that is not wanted costs about as much as another read.
  static constexpr uint64_t kLargestGap = 2 << 10;

  // Makes one call for each run of neighbours.
  bool ReadBatch(size_t first) {
    starts_.clear();
    first_ = first;
    std::vector<uint32_t> starts;
    const StoredSample* run = &Stored(first);
    size_t run_start = 0, used = 0;
    const auto read = [&] {
      const Bytes into = Bytes(batch_, sizeof batch_).Part(run_start, used - run_start);
      return ReadAt(run->fd, run->offset, into) == into.size();
    };
    for (size_t at = first; at < std::min(first + wanted_, index_->samples.size()); at++) {
      const StoredSample& sample = Stored(at);
      const uint64_t gap = sample.offset - run->offset - (used - run_start);
      const bool is_near = sample.fd == run->fd && gap <= kLargestGap;
      const size_t start = is_near ? used + gap : used;
      if (start + sample.length > kBatchBytes) break;
      if (!is_near) {
        if (!read()) return false;
        run = &sample;
        run_start = used;
      }
      starts.push_back(start);
      used = start + sample.length;
    }
    if (!read()) return false;
    starts_ = std::move(starts);
    return true;
  }

  const std::shared_ptr<PerfIndex> index_;
  // By the index of an event in the file, its number in the capture.
  const std::vector<int32_t> numbers_;
  const double earliest_;
  size_t first_ = 0, wanted_ = 1;
  std::vector<uint32_t> starts_;
  uint8_t batch_[kBatchBytes];
  Sample sample_;
  uint64_t registers_[kMostRegisters] = {};
  PerfLayout::Chains chains_;
};

Napi::Value NewIndex(const Napi::CallbackInfo& info) {
  auto shared = std::make_unique<SharedIndex>();
  shared->index = std::make_shared<PerfIndex>();
  return Wrap(info.Env(), std::move(shared));
}

void EnterFile(const Napi::CallbackInfo& info) {
  IndexIn(info[0]).Enter(ToInteger(info[1]), ToInteger(info[2]));
}

void LearnEvent(const Napi::CallbackInfo& info) {
  IndexIn(info[0]).Learn(ToInteger(info[1]), ToNumber(info[2]), ToInteger(info[3]), info[4]);
}

void ForgetEvents(const Napi::CallbackInfo& info) { IndexIn(info[0]).Forget(); }

Napi::Value ScanRecords(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  PerfIndex& index = IndexIn(info[0]);
  const Bytes into = ToSpan<uint8_t>(info[3]);
  const auto number = [&](double value) { return Napi::Number::New(env, value); };
  const auto report_run = [&] {
    const PerfIndex::Run run = std::exchange(index.run, {});
    if (run.count > 0)
      info[5].As<Napi::Function>()({number(run.count), number(run.earliest), number(run.latest)});
  };
  const auto visit = [&](uint64_t position, Bytes record) -> uint64_t {
    const Napi::HandleScope scope(env);
    report_run();
    std::copy(record.begin(), record.end(), into.Part(0, record.size()).begin());
    const auto distance = info[4].As<Napi::Function>()({number(position), number(record.size())});
    return std::clamp(ToNumber(distance), 0.0, 0x1p53);
  };
  uint64_t reached = 0;
  ReportingErrno(env, [&] { reached = index.Scan(ToInteger(info[1]), ToInteger(info[2]), visit); });
  report_run();
  return number(reached);
}

void AddSample(const Napi::CallbackInfo& info) {
  IndexIn(info[0]).Add(ToInteger(info[1]), ToInteger(info[2]), ToInteger(info[3]),
                       ToInteger(info[4]), ToInteger(info[5]), ToNumber(info[6]));
}

Napi::Value AddDeferred(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), IndexIn(info[0]).deferred.Add(ToSpan<uint8_t>(info[1])));
}

uint64_t CookieIn(const Napi::Value& bytes) { return Load<uint64_t>(ToSpan<uint8_t>(bytes), 0); }

void ExpectDeferred(const Napi::CallbackInfo& info) {
  IndexIn(info[0]).deferred.Expect(CookieIn(info[1]));
}

Napi::Value FinishDeferred(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), IndexIn(info[0]).deferred.Finish());
}

Napi::Value CopyDeferred(const Napi::CallbackInfo& info) {
  const auto* chain = IndexIn(info[0]).deferred.Find(CookieIn(info[1]));
  const auto into = ToSpan<uint32_t>(info[2]);
  const size_t count = std::min(chain ? chain->size() : 0, into.size() / 2);
  for (size_t at = 0; at < count; at++) {
    into[2 * at] = (*chain)[at];
    into[2 * at + 1] = (*chain)[at] >> 32;
  }
  return Napi::Number::New(info.Env(), count);
}

Napi::Value FinishIndex(const Napi::CallbackInfo& info) {
  PerfIndex& index = IndexIn(info[0]);
  const auto is_earlier = [](const StoredSample& a, const StoredSample& b) {
    return a.time < b.time;
  };
  if (!std::is_sorted(index.samples.begin(), index.samples.end(), is_earlier))
    std::stable_sort(index.samples.begin(), index.samples.end(), is_earlier);
  auto addresses = Napi::BigUint64Array::New(info.Env(), index.kernel_addresses.size());
  std::copy(index.kernel_addresses.begin(), index.kernel_addresses.end(), addresses.Data());
  index.kernel_addresses = {};
  return addresses;
}

Napi::Value NewStream(const Napi::CallbackInfo& info) {
  return Wrap(info.Env(),
              std::make_unique<PerfSamples>(Unwrap<SharedIndex>(info[0]).index,
                                            ToSpan<int32_t>(info[1]), ToNumber(info[2])));
}

void DescribeSample(const Napi::CallbackInfo& info) {
  const StoredSample& stored = IndexIn(info[0]).samples.at(ToInteger(info[1]));
  const double fields[] = {stored.time,        1.0 * stored.offset, 1.0 * stored.number,
                           1.0 * stored.event, 1.0 * stored.length, 1.0 * stored.misc};
  std::copy(std::begin(fields), std::end(fields),
            ToSpan<double>(info[2]).Part(0, std::size(fields)).begin());
}

Napi::Value CopySample(const Napi::CallbackInfo& info) {
  std::optional<Bytes> body;
  ReportingErrno(info.Env(), [&] { body = Unwrap<PerfSamples>(info[0]).Body(ToInteger(info[1])); });
  if (body)
    std::copy(body->begin(), body->end(), ToSpan<uint8_t>(info[2]).Part(0, body->size()).begin());
  return Napi::Boolean::New(info.Env(), body.has_value());
}

const BulkExports kExports([](Napi::Env env, Napi::Object exports) {
  exports.Set("newPerfIndex", Napi::Function::New<NewIndex>(env));
  exports.Set("enterPerfFile", Napi::Function::New<EnterFile>(env));
  exports.Set("addDeferredChain", Napi::Function::New<AddDeferred>(env));
  exports.Set("expectDeferredChain", Napi::Function::New<ExpectDeferred>(env));
  exports.Set("finishDeferredChains", Napi::Function::New<FinishDeferred>(env));
  exports.Set("copyDeferredChain", Napi::Function::New<CopyDeferred>(env));
  exports.Set("learnPerfEvent", Napi::Function::New<LearnEvent>(env));
  exports.Set("forgetPerfEvents", Napi::Function::New<ForgetEvents>(env));
  exports.Set("scanPerfRecords", Napi::Function::New<ScanRecords>(env));
  exports.Set("addPerfSample", Napi::Function::New<AddSample>(env));
  exports.Set("finishPerfIndex", Napi::Function::New<FinishIndex>(env));
  exports.Set("newPerfStream", Napi::Function::New<NewStream>(env));
  exports.Set("describePerfSample", Napi::Function::New<DescribeSample>(env));
  exports.Set("copyPerfSample", Napi::Function::New<CopySample>(env));
});

}  // namespace
}  // namespace unspool
