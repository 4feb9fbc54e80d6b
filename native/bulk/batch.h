// Takes samples to stack ids for as long as all their steps are plain, for replay/plain-stacks.ts.
#pragma once

#include "plain_steps.h"
#include "stack_columns.h"

namespace unspool {

// A process between two changes of its mappings.
struct Process {
  // JavaScript's number for it. Negative if none of its samples is to be taken.
  int32_t id = -1;
  double version = 0, from = 0, until = 0;
};

// What outlasts a batch.
struct Walker : Handle {
  explicit Walker(const Napi::Value& facts) : processor(facts) {}

  const Processor processor;
  KnownCode code;
};

struct ProcessList : Handle {
  std::unordered_map<double, Process> by_pid;
};

class Batch {
 public:
  Batch(Walker* walker, const Asker& asker, const Napi::Value& plan)
      : walker_(*walker),
        processes_(Unwrap<ProcessList>(plan.As<Napi::Object>().Get("processes"))),
        asker_(asker),
        events_(SpanIn<int32_t>(plan, "events")),
        runs_(SpanIn<int32_t>(plan, "runs")),
        limits_(SpanIn<int32_t>(plan, "limits")),
        edges_(SpanIn<double>(plan, "edges")),
        mixes_threads_(plan.As<Napi::Object>().Get("mixesThreads").ToBoolean()) {}

  // Both stop before the first sample that is unusual, or for which there is no room. They return
  // how many runs they have listed: neighbours that ended alike.
  size_t Intern(SampleSource* source, size_t first, size_t end, StackColumns* columns) {
    return Run(source, first, end, [&](size_t index, const Sample& sample) {
      // The questions come first, so that the tree is never left with half a stack.
      const size_t depth = sample.kernel_chain.size();
      frames_.insert(frames_.begin(), depth, 0);
      for (size_t at = 0; at < depth; at++)
        frames_[at] = walker_.code.InKernel(sample.kernel_chain[at], at > 0, asker_);
      return columns->Write(index, sample, frames_, needed_ > 0);
    });
  }

  // Lists each sample's depth, frames and slots.
  size_t List(SampleSource* source, size_t first, size_t end, Span<int32_t> into) {
    size_t used = 0;
    return Run(source, first, end, [&](size_t, const Sample&) {
      if (used + 1 + 2 * frames_.size() > into.size()) return false;
      into[used++] = frames_.size();
      for (const auto* words : {&frames_, &slots_})
        for (const int32_t word : *words) into[used++] = word;
      return true;
    });
  }

 private:
  enum RunWord { kEnd, kNeeded, kProcess, kThread, kKind, kRunWords };
  enum Kind { kInKernel = 1, kHasHost = 2, kIsCut = 4, kFirstEvent = 8 };
  enum EventWord { kKnown, kTakes, kRequestedBytes, kEventWords };
  enum Takes { kNothing, kWhole, kCut };
  enum Limit { kMostFrames, kLastFrames, kNearBytes, kFullCopy, kCloneSign };

  template <typename Keep>
  size_t Run(SampleSource* source, size_t first, size_t end, Keep keep) {
    size_t used = 0;
    end = std::min(end, first + edges_.size());
    for (size_t index = first; index < end && used + kRunWords <= runs_.size(); index++) {
      const Sample* sample = source->At(index);
      if (!sample || !Walk(*sample) || !keep(index, *sample)) break;
      const int32_t kind = (sample->in_kernel ? kInKernel : 0) | (flags_ & kHost ? kHasHost : 0) |
                           (needed_ > 0 ? kIsCut : 0) | sample->event * kFirstEvent;
      const int32_t thread = mixes_threads_ ? -1 : Wrapped(sample->tid);
      const int32_t run[kRunWords] = {0, needed_, process_.id, thread, kind};
      const bool goes_on =
          used > 0 && needed_ <= runs_[used - kRunWords + kNeeded] &&
          std::equal(run + kProcess, run + kRunWords, &runs_[used - kRunWords + kProcess]);
      if (!goes_on) std::copy_n(run, kRunWords, &runs_[(used += kRunWords) - kRunWords]);
      runs_[used - kRunWords + kEnd] = index + 1;
      edges_[index - first] =
          sample->registers[walker_.processor.sp] + (needed_ > 0 ? needed_ - 8 : 0);
    }
    return used / kRunWords;
  }

  bool EnterProcess(const Sample& sample) {
    Process& known = processes_.by_pid[sample.pid];
    if (!(sample.time >= known.from && sample.time < known.until)) {
      const Span<double> answer = asker_.Ask(Question::kProcess, sample.pid, sample.time);
      known = {static_cast<int32_t>(answer[0]), answer[1], sample.time, answer[2]};
    }
    process_ = known;
    walker_.code.Enter(process_.version, sample.pid, sample.time);
    return process_.id >= 0;
  }

  // It says so of all that unwind/roots/thread-start.ts would look at more closely.
  bool MayBeNewThread(const PlainSteps& steps) const {
    const size_t reg = limits_[kCloneSign];
    if (!steps.IsKnown(0) || steps.registers[0] != 0) return false;
    if (!steps.IsKnown(reg)) return true;
    const int32_t value = steps.registers[reg], reach = limits_[kCloneSign + 1];
    if (reach == 0) return value == limits_[kCloneSign + 2] || value == limits_[kCloneSign + 3];
    return static_cast<uint32_t>(steps.registers[walker_.processor.pc] - steps.registers[reg]) <=
           static_cast<uint32_t>(reach);
  }

  bool Walk(const Sample& sample) {
    const Span<int32_t> event = events_.Part(kEventWords * size_t{sample.event}, kEventWords);
    if (event[kTakes] == kNothing || sample.abi != kBits64 || sample.has_runtime_words)
      return false;
    if (!EnterProcess(sample)) return false;
    const Processor& processor = walker_.processor;
    const uint64_t start = sample.registers[processor.sp];
    PlainSteps steps(processor, sample.registers, event[kKnown], sample.stack, start);
    Site site = walker_.code.At(sample.registers[processor.pc], false, asker_);
    if (site.id < 0 || MayBeNewThread(steps)) return false;
    frames_.clear();
    slots_.clear();
    flags_ = needed_ = 0;
    const size_t most_frames = limits_[kMostFrames];
    auto outcome = PlainSteps::kTaken;
    for (; outcome == PlainSteps::kTaken;
         outcome = steps.Take<PlainSteps::kFramePointer>(&site, &walker_.code, asker_)) {
      frames_.push_back(site.id);
      slots_.push_back(steps.return_slot);
      flags_ |= site.flags;
      if (frames_.size() >= most_frames) return false;
      // Joins compare whole stacks by where the return address to the root lies.
      if (site.flags & kRoot) return steps.return_slot >= 0;
    }
    if (outcome == PlainSteps::kUnusual || sample.stack.size() == 0) return false;
    needed_ = steps.return_slot + 8;
    return IsPlainlyCut(sample, event, steps.registers[processor.sp] - start);
  }

  // The copy is full, the frame is of a usual size, and none of the last frames could be a root.
  bool IsPlainlyCut(const Sample& sample, Span<int32_t> event, int64_t top) {
    const bool is_full = static_cast<int64_t>(sample.stack.size()) > limits_[kFullCopy] ||
                         needed_ > event[kRequestedBytes];
    if (event[kTakes] != kCut || !is_full || needed_ - top >= limits_[kNearBytes]) return false;
    // The leaf cannot be one, but is never called ordinary, so a stack of it alone goes back.
    const size_t last = std::clamp<size_t>(frames_.size() - 1, 1, limits_[kLastFrames]);
    return std::all_of(frames_.end() - last, frames_.end(),
                       [&](int32_t site) { return walker_.code.IsOrdinary(site, asker_); });
  }

  Walker& walker_;
  ProcessList& processes_;
  const Asker& asker_;
  const Span<int32_t> events_, runs_, limits_;
  const Span<double> edges_;
  const bool mixes_threads_;
  // These are of the sample in hand. Frames are site ids, leaf first, and slots count from its
  // copy.
  Process process_;
  std::vector<int32_t> frames_, slots_;
  uint32_t flags_ = 0;
  int32_t needed_ = 0;
};

}  // namespace unspool
