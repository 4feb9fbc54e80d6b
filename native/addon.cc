// The JavaScript face of the native code. Its types are in electron/engine/support/native.ts.
#include <fcntl.h>
#include <napi.h>
#include <sys/file.h>
#include <sys/ptrace.h>

#include <cstring>

#include "bulk/exports.h"
#include "demangle.h"
#include "later_reads.h"
#include "reporting.h"
#include "sampler.h"

namespace unspool {
namespace {

EventOptions ToEventOptions(const Napi::Value& value) {
  const auto object = value.As<Napi::Object>();
  const auto number = [&](const char* key) { return object.Get(key).As<Napi::Number>(); };
  EventOptions options{static_cast<uint64_t>(number("period").Int64Value()),
                       static_cast<uint64_t>(number("registerMask").Int64Value()),
                       number("stackBytes").Uint32Value(),
                       object.Get("kernel").As<Napi::Boolean>().Value()};
  options.type = number("type").Uint32Value();
  options.config = number("config").Uint32Value();
  options.switches = object.Get("switches").ToBoolean();
  return options;
}

pid_t ToThreadId(const Napi::Value& value) {
  const pid_t tid = value.As<Napi::Number>();
  // To the kernel, 0 means ourselves and -1 every process.
  if (tid <= 0) throw Napi::RangeError::New(value.Env(), "a thread id must be positive");
  return tid;
}

Napi::Value ToArray(Napi::Env env, const std::vector<uint64_t>& numbers) {
  auto array = Napi::Array::New(env, numbers.size());
  for (uint32_t i = 0; i < numbers.size(); i++) array.Set(i, static_cast<double>(numbers[i]));
  return array;
}

Napi::Value ToBuffer(Napi::Env env, const std::vector<uint8_t>& bytes) {
  auto buffer = Napi::ArrayBuffer::New(env, bytes.size());
  if (!bytes.empty()) memcpy(buffer.Data(), bytes.data(), bytes.size());
  return buffer;
}

class SamplerObject : public Napi::ObjectWrap<SamplerObject> {
 public:
  static Napi::Function Define(Napi::Env env) {
    return DefineClass(env, "Sampler",
                       {InstanceMethod<&SamplerObject::Attach>("attach"),
                        InstanceMethod<&SamplerObject::Take>("take"),
                        InstanceMethod<&SamplerObject::LastReads>("lastReads"),
                        InstanceMethod<&SamplerObject::StackBytes>("stackBytes"),
                        InstanceMethod<&SamplerObject::Disable>("disable"),
                        InstanceMethod<&SamplerObject::CpuTimes>("cpuTimes"),
                        InstanceMethod<&SamplerObject::RingBytes>("ringBytes"),
                        InstanceMethod<&SamplerObject::Close>("close")});
  }

  explicit SamplerObject(const Napi::CallbackInfo& info) : ObjectWrap(info) {
    EventOptions options = ToEventOptions(info[0]);
    options.adapts = info[2].IsNumber();
    const auto list = info[1].As<Napi::Array>();
    std::vector<int> cpus;
    for (uint32_t i = 0; i < list.Length(); i++) cpus.push_back(list.Get(i).As<Napi::Number>());
    ReportingErrno(info.Env(), [&] { sampler_ = std::make_unique<Sampler>(options, cpus); });
    if (!options.adapts) return;
    const uint64_t usual_gap_ns = options.is_clock() ? options.period : 1'000'000;
    sampler_->Watch(std::make_unique<LaterReads>(usual_gap_ns, sampler_->stack_bytes(),
                                                 info[2].As<Napi::Number>().Uint32Value()));
  }

 private:
  Sampler& Open(const Napi::CallbackInfo& info) {
    if (!sampler_) throw Napi::Error::New(info.Env(), "the sampler is closed");
    return *sampler_;
  }

  void Attach(const Napi::CallbackInfo& info) {
    const pid_t tid = ToThreadId(info[0]);
    ReportingErrno(info.Env(), [&] { Open(info).Attach(tid, info[1].As<Napi::Boolean>()); });
  }

  Napi::Value Take(const Napi::CallbackInfo& info) {
    Open(info).Take(&records_, &reads_);
    return ToBuffer(info.Env(), records_);
  }

  Napi::Value LastReads(const Napi::CallbackInfo& info) { return ToBuffer(info.Env(), reads_); }

  Napi::Value StackBytes(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), Open(info).stack_bytes());
  }

  Napi::Value Disable(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), static_cast<double>(Open(info).Disable()));
  }

  Napi::Value CpuTimes(const Napi::CallbackInfo& info) {
    return ToArray(info.Env(), Open(info).CpuTimes());
  }

  Napi::Value RingBytes(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), static_cast<double>(Open(info).ring_bytes()));
  }

  void Close(const Napi::CallbackInfo&) {
    sampler_.reset();
    std::vector<uint8_t>().swap(records_);
    std::vector<uint8_t>().swap(reads_);
  }

  std::unique_ptr<Sampler> sampler_;
  std::vector<uint8_t> records_;
  std::vector<uint8_t> reads_;
};

// Counts CPU time as a Sampler does, for a sampler whose events are in another process.
class CounterObject : public Napi::ObjectWrap<CounterObject> {
 public:
  static Napi::Function Define(Napi::Env env) {
    return DefineClass(env, "CpuCounter",
                       {InstanceMethod<&CounterObject::Attach>("attach"),
                        InstanceMethod<&CounterObject::CpuTimes>("cpuTimes"),
                        InstanceMethod<&CounterObject::Close>("close")});
  }

  explicit CounterObject(const Napi::CallbackInfo& info) : ObjectWrap(info) {}

 private:
  void Attach(const Napi::CallbackInfo& info) {
    const pid_t tid = ToThreadId(info[0]);
    const bool at_exec = info[1].As<Napi::Boolean>();
    ReportingErrno(info.Env(), [&] { events_.push_back(OpenCountingEvent(tid, at_exec)); });
  }

  Napi::Value CpuTimes(const Napi::CallbackInfo& info) {
    std::vector<uint64_t> times;
    for (const Descriptor& event : events_) times.push_back(ReadCpuTime(event));
    return ToArray(info.Env(), times);
  }

  void Close(const Napi::CallbackInfo&) { events_.clear(); }

  std::vector<Descriptor> events_;
};

// Throws what attaching to the thread would throw, and samples nothing.
void ProbeEvent(const Napi::CallbackInfo& info) {
  const EventOptions options = ToEventOptions(info[0]);
  const pid_t tid = info[1].As<Napi::Number>();
  ReportingErrno(info.Env(), [&] { OpenSamplingEvent(options, tid, -1, false); });
}

// The kernel looks for the thread only after a seccomp filter has let the call through.
Napi::Value MayTrace(const Napi::CallbackInfo& info) {
  ptrace(PTRACE_SEIZE, INT32_MAX, nullptr, nullptr);
  return Napi::Boolean::New(info.Env(), errno == ESRCH);
}

Napi::Value PerfClock(const Napi::CallbackInfo& info) {
  uint64_t time = 0;
  ReportingErrno(info.Env(), [&] { time = ReadPerfClock(); });
  return Napi::Number::New(info.Env(), static_cast<double>(time));
}

// Node's own link() does not follow the link in /proc, which is the only way to such a file.
void NameFile(const Napi::CallbackInfo& info) {
  const std::string open =
      "/proc/self/fd/" + std::to_string(info[0].As<Napi::Number>().Int32Value());
  const std::string path = info[1].As<Napi::String>();
  ReportingErrno(info.Env(), [&] {
    if (linkat(AT_FDCWD, open.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0)
      ThrowErrno("link");
  });
}

// False only if another holds the lock: some file systems have no locks.
Napi::Value LockFile(const Napi::CallbackInfo& info) {
  const int kind = info[1].As<Napi::Boolean>() ? LOCK_EX : LOCK_SH;
  const int result = flock(info[0].As<Napi::Number>().Int32Value(), kind | LOCK_NB);
  return Napi::Boolean::New(info.Env(), result == 0 || errno != EWOULDBLOCK);
}

// Null for what is no C++ name, and for one that would be longer than the second argument.
Napi::Value Demangle(const Napi::CallbackInfo& info) {
  const auto text = Demangled(info[0].As<Napi::String>(), info[1].As<Napi::Number>().Uint32Value());
  return text ? Napi::String::New(info.Env(), *text) : info.Env().Null();
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  exports.Set("Sampler", SamplerObject::Define(env));
  exports.Set("CpuCounter", CounterObject::Define(env));
  exports.Set("probeEvent", Napi::Function::New<ProbeEvent>(env));
  exports.Set("mayTrace", Napi::Function::New<MayTrace>(env));
  exports.Set("perfClock", Napi::Function::New<PerfClock>(env));
  exports.Set("nameFile", Napi::Function::New<NameFile>(env));
  exports.Set("lockFile", Napi::Function::New<LockFile>(env));
  exports.Set("demangle", Napi::Function::New<Demangle>(env));
  for (const auto add : BulkExports::All()) add(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(unspool, Initialize)

}  // namespace unspool
