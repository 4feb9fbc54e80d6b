// Takes samples to stack ids for as long as all their steps are plain, for replay/plain-stacks.ts.
#pragma once

#include "plain_steps.h"
#include "tree.h"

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
  Batch(Walker* walker, const Asker& asker, const Napi::Value& plan, const Napi::Value& columns,
        const Napi::Value& tree)
      : walker_(*walker),
        processes_(Unwrap<ProcessList>(plan.As<Napi::Object>().Get("processes"))),
        asker_(asker),
        tree_(tree),
        origin_(IntegerIn(columns, "origin")),
        events_(SpanIn<int32_t>(plan, "events")),
        runs_(SpanIn<int32_t>(plan, "runs")),
        listed_(SpanIn<int32_t>(plan, "frames")),
        limits_(SpanIn<int32_t>(plan, "limits")),
        stack_(SpanIn<int32_t>(columns, "stack")),
        event_(SpanIn<int32_t>(columns, "event")),
        label_set_(SpanIn<int32_t>(columns, "labelSet")),
        pid_(SpanIn<int32_t>(columns, "pid")),
        tid_(SpanIn<int32_t>(columns, "tid")),
        lowest_(SpanIn<double>(plan, "lowest")),
        time_(SpanIn<double>(columns, "time")),
        period_(SpanIn<double>(columns, "period")) {}

  // Stops before the first sample that is unusual, or for which there is no room. Returns how many
  // runs it has listed: neighbours of one thread that ended alike.
  size_t Run(SampleSource* source, size_t first, size_t end) {
    size_t used = 0;
    for (size_t index = first; index < end && used + kRunWords <= runs_.size(); index++) {
      const size_t row = index - origin_;
      const Sample* sample = source->At(index);
      if (!sample || !Walk(*sample) ||
          !tree_.HasRoom(1 + frames_.size() + sample->kernel_chain.size()))
        break;
      if (listed_.size() > 0 && !List()) break;
      Write(row, *sample);
      const int32_t kind = (sample->in_kernel ? kInKernel : 0) | (flags_ & kHost ? kHasHost : 0);
      const int32_t run[kRunWords] = {0, process_.id, kind, needed_};
      const bool goes_on = used > 0 && tid_[row] == tid_[row - 1] && needed_ == 0 &&
                           listed_.size() == 0 &&
                           std::equal(run + 1, run + kRunWords, &runs_[used - kRunWords + 1]);
      if (!goes_on) std::copy_n(run, kRunWords, &runs_[(used += kRunWords) - kRunWords]);
      runs_[used - kRunWords] = index + 1;
      double& lowest = lowest_[used / kRunWords - 1];
      const double address = sample->registers[walker_.processor.sp];
      lowest = goes_on ? std::min(lowest, address) : address;
    }
    return used / kRunWords;
  }

 private:
  // Its end, its process, its kind, and for a stack that is cut, the bytes that it needed.
  static constexpr size_t kRunWords = 4;
  enum Kind { kInKernel = 1, kHasHost = 2 };
  enum EventWord { kKnown, kTakes, kRequestedBytes, kEventWords };
  enum Takes { kNothing, kWhole, kCutWithoutChain, kCut };
  enum Limit {
    kMostFrames,
    kLastFrames,
    kNearBytes,
    kFullCopy,
    kIncomplete,
    kNoParent,
    kCloneSign
  };

  // As a store into an Int32Array would.
  static int32_t Wrapped(double value) {
    return value < 0x1p64 ? static_cast<uint32_t>(static_cast<uint64_t>(value)) : 0;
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
      if (listed_.size() > 0) slots_.push_back(steps.return_slot);
      flags_ |= site.flags;
      if (frames_.size() >= most_frames) return false;
      if (site.flags & kRoot) return true;
    }
    if (outcome == PlainSteps::kUnusual || sample.stack.size() == 0) return false;
    needed_ = steps.return_slot + 8;
    return IsPlainlyCut(sample, event, steps.registers[processor.sp] - start);
  }

  // The copy is full, the frame is of a usual size, and none of the last frames could be a root.
  bool IsPlainlyCut(const Sample& sample, Span<int32_t> event, int64_t top) {
    const bool is_wanted =
        event[kTakes] == kCut || (event[kTakes] == kCutWithoutChain && sample.user_depth == 0);
    const bool is_full = static_cast<int64_t>(sample.stack.size()) > limits_[kFullCopy] ||
                         needed_ > event[kRequestedBytes];
    if (!is_wanted || !is_full || needed_ - top >= limits_[kNearBytes]) return false;
    // The leaf cannot be one, but is never called ordinary, so a stack of it alone goes back.
    const size_t last = std::clamp<size_t>(frames_.size() - 1, 1, limits_[kLastFrames]);
    return std::all_of(frames_.end() - last, frames_.end(),
                       [&](int32_t site) { return walker_.code.IsOrdinary(site, asker_); });
  }

  int32_t Intern(const Sample& sample) {
    // The questions come first, so that the tree is never left with half a stack.
    for (size_t depth = 0; depth < sample.kernel_chain.size(); depth++)
      kernel_.push_back(walker_.code.InKernel(sample.kernel_chain[depth], depth > 0, asker_));
    int32_t node = limits_[kNoParent];
    size_t level = 0;
    bool is_as_before = true;
    const auto descend = [&](int32_t label) {
      is_as_before = is_as_before && level < path_.size() && path_[level].label == label;
      if (!is_as_before) {
        path_.resize(level);
        path_.push_back({label, tree_.Child(node, label)});
      }
      node = path_[level++].node;
    };
    if (needed_ > 0) descend(limits_[kIncomplete]);
    std::for_each(frames_.rbegin(), frames_.rend(), descend);
    std::for_each(kernel_.rbegin(), kernel_.rend(), descend);
    kernel_.clear();
    return node;
  }

  // Where the plan asks for them, each sample is a run, and lists its depth, frames and slots.
  bool List() {
    if (listed_words_ + 1 + 2 * frames_.size() > listed_.size()) return false;
    listed_[listed_words_++] = frames_.size();
    for (const auto* words : {&frames_, &slots_})
      for (const int32_t word : *words) listed_[listed_words_++] = word;
    return true;
  }

  void Write(size_t row, const Sample& sample) {
    if (listed_.size() == 0) stack_[row] = Intern(sample);
    event_[row] = sample.event;
    label_set_[row] = Wrapped(sample.label_set);
    pid_[row] = Wrapped(sample.pid);
    tid_[row] = Wrapped(sample.tid);
    time_[row] = sample.time;
    period_[row] = sample.period;
  }

  struct Level {
    int32_t label, node;
  };

  Walker& walker_;
  ProcessList& processes_;
  const Asker& asker_;
  Tree tree_;
  // The sample that is first in the columns.
  const size_t origin_;
  const Span<int32_t> events_, runs_, listed_, limits_, stack_, event_, label_set_, pid_, tid_;
  const Span<double> lowest_, time_, period_;
  size_t listed_words_ = 0;
  // These are of the sample in hand. Frames are site ids, leaf first, and slots count from its
  // copy.
  Process process_;
  std::vector<int32_t> frames_, slots_, kernel_;
  uint32_t flags_ = 0;
  int32_t needed_ = 0;
  // The last stack, from its root, as most of the next is the same.
  std::vector<Level> path_;
};

}  // namespace unspool
