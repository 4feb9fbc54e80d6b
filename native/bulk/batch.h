// Takes samples to stack ids for as long as all their steps are plain, for replay/plain-stacks.ts.
#pragma once

#include "plain_walk.h"
#include "stack_columns.h"

namespace unspool {

// A process between two changes of its mappings.
struct Process {
  // JavaScript's number for it. Negative if none of its samples is to be taken.
  int32_t id = -1;
  double version = 0, from = 0, until = 0;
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
        edges_(SpanIn<double>(plan, "edges")),
        mixes_threads_(plan.As<Napi::Object>().Get("mixesThreads").ToBoolean()),
        walk_(walker, asker, SpanIn<int32_t>(plan, "limits")) {}

  // Both stop before the first sample that is unusual, or for which there is no room. They return
  // how many runs they have listed: neighbours that ended alike.
  size_t Intern(SampleSource* source, size_t first, size_t end, StackColumns* columns) {
    return Run(source, first, end, [&](size_t index, const Sample& sample) {
      // The questions come first, so that the tree is never left with half a stack.
      const size_t depth = sample.kernel_chain.size();
      walk_.frames.insert(walk_.frames.begin(), depth, 0);
      for (size_t at = 0; at < depth; at++)
        walk_.frames[at] = walker_.code.InKernel(sample.kernel_chain[at], at > 0, asker_).id;
      return columns->Write(index, sample, walk_.frames, walk_.stop != PlainWalk::kAtRoot);
    });
  }

  // Lists each sample's depth, frames and slots.
  size_t List(SampleSource* source, size_t first, size_t end, Span<int32_t> into) {
    size_t used = 0;
    return Run(source, first, end, [&](size_t, const Sample&) {
      if (used + 1 + 2 * walk_.frames.size() > into.size()) return false;
      into[used++] = walk_.frames.size();
      for (const auto* words : {&walk_.frames, &walk_.slots})
        for (const int32_t word : *words) into[used++] = word;
      return true;
    });
  }

 private:
  enum RunWord { kEnd, kNeeded, kProcess, kThread, kStop, kKind, kRunWords };
  enum Kind { kInKernel = 1, kHasHost = 2, kIsProven = 4, kFirstEvent = 8 };

  template <typename Keep>
  size_t Run(SampleSource* source, size_t first, size_t end, Keep keep) {
    size_t used = 0;
    end = std::min(end, first + edges_.size());
    for (size_t index = first; index < end && used + kRunWords <= runs_.size(); index++) {
      const Sample* sample = source->At(index);
      if (!sample || !Walk(*sample) || !keep(index, *sample)) break;
      const int32_t kind = (sample->in_kernel ? kInKernel : 0) | (walk_.has_host() ? kHasHost : 0) |
                           (walk_.is_proven ? kIsProven : 0) | sample->event * kFirstEvent;
      const int32_t thread = mixes_threads_ ? -1 : Wrapped(sample->tid);
      const int32_t needed = walk_.needed;
      const int32_t run[kRunWords] = {0, needed, process_.id, thread, walk_.stop, kind};
      const bool goes_on =
          used > 0 && needed <= runs_[used - kRunWords + kNeeded] &&
          std::equal(run + kProcess, run + kRunWords, &runs_[used - kRunWords + kProcess]);
      if (!goes_on) std::copy_n(run, kRunWords, &runs_[(used += kRunWords) - kRunWords]);
      runs_[used - kRunWords + kEnd] = index + 1;
      edges_[index - first] =
          sample->registers[walker_.processor.sp] + (needed > 0 ? needed - 8 : 0);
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

  bool Walk(const Sample& sample) {
    constexpr size_t kWords = PlainWalk::kEventWords;
    const Span<int32_t> event = events_.Part(kWords * size_t{sample.event}, kWords);
    return event[PlainWalk::kTakes] != PlainWalk::kNothing && !sample.has_runtime_words &&
           EnterProcess(sample) && walk_.Run(sample, event);
  }

  Walker& walker_;
  ProcessList& processes_;
  const Asker& asker_;
  const Span<int32_t> events_, runs_;
  const Span<double> edges_;
  const bool mixes_threads_;
  // Both are of the sample in hand.
  Process process_;
  PlainWalk walk_;
};

}  // namespace unspool
