// Decodes a capture's samples, for process/file/sample-decoder.ts.
//
// Follows docs/capture-format.md, "Samples".
#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <vector>

#include "chunk_reader.h"
#include "exports.h"
#include "sample.h"
#include "stack_ring.h"

namespace unspool {
namespace {

enum Flag { kInKernel = 1, kNewThread = 2, kLaterRead = 16, kRuntimeWords = 32 };
// As in sample-decoder.ts.
enum Field {
  kTime,
  kPeriod,
  kPid,
  kTid,
  kCpu,
  kEvent,
  kAbi,
  kIsInKernel,
  kKernelDepth,
  kUserDepth,
  kEbpfDepth,
  kEbpfStop,
  kLabelSet,
  kStackLength,
  kDelay,
  kLaterLength,
  kReadingCount,
  kRuntimeWordCount
};
constexpr int kAbiShift = 2;
// Twice what a writer puts between two key chunks.
constexpr size_t kMostThreads = 8192;

struct Thread {
  explicit Thread(size_t words) : ring(words) {}

  double pid = 0;
  uint64_t registers[kMostRegisters] = {};
  StackRing ring;
};

struct Readings {
  std::vector<double> addresses;
  std::vector<uint64_t> values;
};

class CaptureSamples : public SampleSource {
 public:
  explicit CaptureSamples(const Napi::Value& layout)
      : register_count_(IntegerIn(layout, "registerCount")),
        sp_(IntegerIn(layout, "sp")),
        ring_words_(IntegerIn(layout, "ringWords")),
        event_count_(IntegerIn(layout, "eventCount")),
        largest_read_words_(IntegerIn(layout, "largestReadWords")),
        most_grown_words_(IntegerIn(layout, "mostGrownWords")),
        most_readings_(IntegerIn(layout, "mostReadings")),
        has_readings_(IntegerIn(layout, "hasReadings")) {
    sample_.period = IntegerIn(layout, "period");
  }

  void EnterChunk(size_t first_sample, bool is_key) {
    next_ = first_sample;
    reader_.Rewind();
    if (!is_key) return;
    for (auto& [tid, thread] : threads_)
      if (thread->ring.words() == ring_words_) spare_.push_back(std::move(thread));
    threads_.clear();
    sample_.time = grown_words_ = 0;
  }

  size_t next() const { return next_; }

  void Borrow(const Napi::Value& content) override { reader_.Use(content); }

  const Sample* At(size_t index) override {
    if (index + 1 < next_) OutOfBounds();
    for (; next_ <= index; next_++) Decode();
    return &sample_;
  }

  void Describe(Span<double> into) const {
    const Sample& s = sample_;
    into[kTime] = s.time;
    into[kPeriod] = s.period;
    into[kPid] = s.pid;
    into[kTid] = s.tid;
    into[kCpu] = cpu_;
    into[kEvent] = s.event;
    into[kAbi] = s.abi;
    into[kIsInKernel] = s.in_kernel;
    into[kKernelDepth] = s.kernel_chain.size();
    into[kUserDepth] = s.user_depth;
    into[kEbpfDepth] = ebpf_depth_;
    into[kEbpfStop] = ebpf_stop_;
    into[kLabelSet] = s.label_set;
    into[kStackLength] = s.stack.size();
    into[kDelay] = delay_;
    into[kLaterLength] = later_.size();
    into[kReadingCount] = readings_.values.size();
    into[kRuntimeWordCount] = runtime_words_.values.size();
  }

  // The later read goes straight after the copy of the stack.
  void CopyWords(Span<uint32_t> registers, Span<uint32_t> chain, Bytes stacks) const {
    const size_t depth = sample_.kernel_chain.size() + sample_.user_depth + ebpf_depth_;
    Copy(sample_.registers.begin(), sample_.registers.size(), registers);
    Copy(chain_, depth, chain);
    Copy(sample_.stack.begin(), sample_.stack.size(), stacks);
    Copy(later_.begin(), later_.size(), stacks.Part(sample_.stack.size(), later_.size()));
  }

  void CopyReadings(bool of_runtime, Span<double> addresses, Span<uint32_t> values) const {
    const Readings& from = of_runtime ? runtime_words_ : readings_;
    Copy(from.addresses.data(), from.addresses.size(), addresses);
    Copy(from.values.data(), from.values.size(), values);
  }

 private:
  template <typename From, typename To>
  static void Copy(const From* from, size_t count, Span<To> to) {
    const size_t bytes = count * sizeof(From);
    if (bytes > 0) memcpy(to.Part(0, bytes / sizeof(To)).begin(), from, bytes);
  }

  void Decode() {
    // A sample that fails must leave nothing that points into memory which has gone.
    sample_.stack = later_ = {};
    sample_.registers = sample_.kernel_chain = {};
    sample_.user_depth = ebpf_depth_ = 0;
    const uint64_t flags = reader_.Count();
    sample_.in_kernel = flags & kInKernel;
    sample_.abi = flags >> kAbiShift & 3;
    sample_.tid = reader_.Number();
    if (flags & kNewThread) AddThread();
    const auto found = threads_.find(sample_.tid);
    if (found == threads_.end()) reader_.Fail("a sample has an unknown thread");
    Thread& thread = *found->second;
    sample_.pid = thread.pid;
    cpu_ = reader_.Number();
    sample_.time += reader_.Zigzag();
    if (event_count_ >= 0) {
      const uint64_t event = reader_.Count();
      sample_.period = reader_.Number();
      if (event >= static_cast<uint64_t>(event_count_))
        reader_.Fail("a sample has an unknown event");
      sample_.event = event;
    }
    const uint64_t kernel_depth = reader_.Count(), user_depth = reader_.Count();
    ReadChain(0, kernel_depth + user_depth);
    sample_.kernel_chain = {chain_, kernel_depth};
    sample_.user_depth = user_depth;
    sample_.registers = {thread.registers, kMostRegisters};
    delay_ = -1;
    if (sample_.abi != kNoRegisters) {
      ReadRegisters();
      sample_.stack = ReadStack(thread);
      if (largest_read_words_ > 0 && flags & kLaterRead) ReadLater(thread);
    }
    if (has_readings_) ReadEbpfPart(kernel_depth + user_depth);
    runtime_words_.addresses.clear();
    runtime_words_.values.clear();
    sample_.has_runtime_words = flags & kRuntimeWords;
    if (sample_.has_runtime_words) ReadReadings(&runtime_words_);
  }

  void AddThread() {
    if (threads_.size() >= kMostThreads) reader_.Fail("there are too many threads");
    std::unique_ptr<Thread> thread;
    if (spare_.empty()) {
      thread = std::make_unique<Thread>(ring_words_);
    } else {
      thread = std::move(spare_.back());
      spare_.pop_back();
      thread->ring.Clear();
      std::fill_n(thread->registers, kMostRegisters, 0);
    }
    thread->pid = reader_.Number();
    threads_[sample_.tid] = std::move(thread);
  }

  void ReadChain(size_t first, uint64_t depth) {
    if (first + depth > kLongestChain) reader_.Fail("a call chain is too long");
    Copy(reader_.Take(8 * depth).begin(), 8 * depth, Span(chain_ + first, depth));
  }

  void ReadRegisters() {
    for (size_t first = 0; first < register_count_; first += 8) {
      const unsigned exists = (1u << std::min<size_t>(8, register_count_ - first)) - 1;
      for (unsigned mask = reader_.Take(1)[0] & exists; mask != 0; mask &= mask - 1)
        sample_.registers[first + __builtin_ctz(mask)] = reader_.Word();
    }
  }

  Bytes ReadStack(Thread& thread) {
    const uint64_t words = reader_.Count();
    if (words > thread.ring.words()) Grow(thread, words);
    const size_t first = thread.ring.Cover(sample_.registers[sp_], words);
    for (uint64_t word = 0, count = reader_.Count(); count > 0; count = reader_.Count()) {
      word += reader_.Count();
      if (word + count > words) reader_.Fail("stack words lie outside their copy");
      thread.ring.Write(first + word, reader_.Take(8 * count));
      word += count;
    }
    return thread.ring.Read(first, words, &unwrapped_);
  }

  void Grow(Thread& thread, uint64_t words) {
    const size_t size = words > largest_read_words_ ? 0 : std::exp2(std::ceil(std::log2(words)));
    if (size == 0 || (grown_words_ += size) > most_grown_words_)
      reader_.Fail("a stack copy is larger than the recording allowed");
    thread.ring = StackRing(size);
  }

  // It takes the copy's place in the ring.
  void ReadLater(Thread& thread) {
    set_aside_.assign(sample_.stack.begin(), sample_.stack.end());
    sample_.stack = {set_aside_.data(), set_aside_.size()};
    delay_ = reader_.Number();
    later_ = ReadStack(thread);
  }

  void ReadEbpfPart(size_t first) {
    ebpf_stop_ = reader_.Number();
    sample_.label_set = reader_.Number();
    const uint64_t depth = reader_.Count();
    ReadChain(first, depth);
    ebpf_depth_ = depth;
    ReadReadings(&readings_);
  }

  void ReadReadings(Readings* into) {
    const uint64_t count = reader_.Count();
    if (count > most_readings_) reader_.Fail("a sample has too many readings");
    into->addresses.resize(count);
    into->values.resize(count);
    double address = 0;
    for (size_t at = 0; at < count; at++) {
      into->addresses[at] = address += reader_.Zigzag();
      into->values[at] = reader_.Word();
    }
  }

  const size_t register_count_, sp_, ring_words_;
  // Negative in format 1, whose samples are all alike.
  const int64_t event_count_;
  // Zero unless the capture has whole stacks.
  const size_t largest_read_words_;
  const size_t most_grown_words_, most_readings_;
  const bool has_readings_;

  ChunkReader reader_;
  size_t next_ = 0;
  size_t grown_words_ = 0;
  std::unordered_map<double, std::unique_ptr<Thread>> threads_;
  // Rings are large, so those of forgotten threads are used again.
  std::vector<std::unique_ptr<Thread>> spare_;

  Sample sample_;
  double cpu_ = 0, ebpf_stop_ = 0, delay_ = -1;
  size_t ebpf_depth_ = 0;
  uint64_t chain_[kLongestChain];
  Bytes later_;
  std::vector<uint8_t> unwrapped_, set_aside_;
  Readings readings_, runtime_words_;
};

Napi::Value NewDecoder(const Napi::CallbackInfo& info) {
  return Wrap(info.Env(), std::make_unique<CaptureSamples>(info[0]));
}

void EnterChunk(const Napi::CallbackInfo& info) {
  Unwrap<CaptureSamples>(info[0]).EnterChunk(ToInteger(info[1]), info[2].ToBoolean());
}

Napi::Value NextSample(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), Unwrap<CaptureSamples>(info[0]).next());
}

void DecodeSample(const Napi::CallbackInfo& info) {
  auto& samples = Unwrap<CaptureSamples>(info[0]);
  samples.Borrow(info[1]);
  samples.At(ToInteger(info[2]));
  samples.Describe(ToSpan<double>(info[3]));
}

void CopyWords(const Napi::CallbackInfo& info) {
  Unwrap<CaptureSamples>(info[0]).CopyWords(ToSpan<uint32_t>(info[1]), ToSpan<uint32_t>(info[2]),
                                            ToSpan<uint8_t>(info[3]));
}

void CopyReadings(const Napi::CallbackInfo& info) {
  Unwrap<CaptureSamples>(info[0]).CopyReadings(info[1].ToBoolean(), ToSpan<double>(info[2]),
                                               ToSpan<uint32_t>(info[3]));
}

void Detach(const Napi::CallbackInfo& info) { info[0].As<Napi::ArrayBuffer>().Detach(); }

const BulkExports kExports([](Napi::Env env, Napi::Object exports) {
  exports.Set("newDecoder", Napi::Function::New<NewDecoder>(env));
  exports.Set("enterChunk", Napi::Function::New<EnterChunk>(env));
  exports.Set("nextSample", Napi::Function::New<NextSample>(env));
  exports.Set("decodeSample", Napi::Function::New<DecodeSample>(env));
  exports.Set("copyWords", Napi::Function::New<CopyWords>(env));
  exports.Set("copyReadings", Napi::Function::New<CopyReadings>(env));
  exports.Set("detach", Napi::Function::New<Detach>(env));
});

}  // namespace
}  // namespace unspool
