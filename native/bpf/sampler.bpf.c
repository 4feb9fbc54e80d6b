// Runs at each tick of a sampled thread's clock, and writes one sample to the ring buffer.
#include "copy.h"
#include "labels.h"
#include "runtime_reads.h"
#include "walk.h"

// The kernel lets only programs under a GPL-compatible licence read memory.
char LICENSE[] SEC("license") = "Dual MIT/GPL";

enum { kLongestChain = 127, kAbiNone = 0, kAbi32 = 1, kAbi64 = 2 };
// In nanoseconds. Rest may be put off this long, as two threads' ticks can fall close together.
enum { kLongestBurst = 20000000 };

static __always_inline __u32 AddChain(struct Scratch* s, void* context, __u64 flags) {
  const long bytes = bpf_get_stack(context, RecordEnd(s), 8 * kLongestChain, flags);
  if (bytes <= 0) return 0;
  s->length += bytes;
  return (__u64)bytes / 8;
}

// Wherever the tick fell, these are the registers with which the thread left user space.
static __always_inline __u32 LoadRegisters(struct Scratch* s) {
  struct task_struct* task = bpf_get_current_task_btf();
  __u64 saved[kSavedWords];
  if (bpf_probe_read_kernel(saved, sizeof saved, (const void*)bpf_task_pt_regs(task)) != 0) {
    return kAbiNone;
  }
#pragma unroll
  for (int number = 0; number < kRegisters; number++) {
    s->registers[number] = s->header.registers[number] = saved[SAVED_SLOT(number)];
  }
  if (!BPF_CORE_READ(task, mm)) return kAbiNone;
  return Is32Bit(saved) ? kAbi32 : kAbi64;
}

// User space knows more: it has every table at once, infers rules, and follows all registers.
// What has passed a limit is left as it is.
static __always_inline bool IsWorthCopying(enum Stop stop) {
  if (stop == kNotExpressible) return settings.copying & kCopyWhole;
  return stop != kRoot && stop != kOverBudget && stop != kTooDeep;
}

// As a global function it is verified once, by itself.
__noinline int AddProcessLabels(void) {
  struct Scratch* s = ThisScratch();
  if (!s) return 0;
  const struct Process* process = bpf_map_lookup_elem(&processes, &s->header.pid);
  if (process) {
    s->process = *process;
    AddLabels(s);
  } else {
    s->process.mapping_list = ~0ull;
    s->process.mapping_count = 0;
  }
  return 0;
}

__noinline int AddUserStack(void) {
  struct Scratch* s = ThisScratch();
  if (!s) return 0;
  WalkStack(s);
  return 0;
}

__noinline int AddCopy(void) {
  struct Scratch* s = ThisScratch();
  if (!s) return 0;
  if ((settings.copying & kCopyAlways) || IsWorthCopying(s->header.stop)) {
    const enum CopyEnd end = CopyStack(s);
    s->header.stop |= end;
  }
  return 0;
}

__noinline int AddRuntimeReads(void) {
  struct Scratch* s = ThisScratch();
  if (s) RunReadProgram(s);
  return 0;
}

static __always_inline void BeginSample(struct Scratch* s, void* context) {
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  struct perf_event* event = BPF_CORE_READ((struct bpf_perf_event_data_kern*)context, event);
  struct perf_event* opened = BPF_CORE_READ(event, parent) ?: event;
  struct SampleHeader* header = &s->header;
  header->event = BPF_CORE_READ(opened, id);
  header->pid = IdOf(BPF_CORE_READ(task, group_leader));
  header->tid = IdOf(task);
  header->cpu = bpf_get_smp_processor_id();
  header->stop = kNoUserState;
  header->wanted_table = 0;
  header->label_bytes = header->reading_count = header->copy_bytes = 0;
  s->frames = s->reader.has_objects = 0;
  s->length = sizeof *header;
}

SEC("perf_event")
int TakeSample(struct bpf_perf_event_data* context) {
  struct Scratch* s = ThisScratch();
  if (!s) return 0;
  s->header.time = bpf_ktime_get_ns();
  if (s->header.time + kLongestBurst < s->resting_until) {
    __sync_fetch_and_add(&totals.lost, 1);
    return 0;
  }
  BeginSample(s, context);
  s->header.kernel_depth = settings.kernel_frames ? AddChain(s, context, 0) : 0;
  s->header.user_depth = AddChain(s, context, BPF_F_USER_STACK);
  s->header.abi = LoadRegisters(s);
  if (s->header.abi == kAbi64) {
    AddProcessLabels();
    AddUserStack();
    AddCopy();
    AddRuntimeReads();
    if (s->has_guessed) s->header.stop |= kHasGuessed;
  }

  // The loader polls, which spares the sampled thread the cost of waking it.
  __u64 length = s->length;
  barrier_var(length);
  if (length > kRecordBytes || bpf_ringbuf_output(&samples, s->record, length, BPF_RB_NO_WAKEUP)) {
    __sync_fetch_and_add(&totals.lost, 1);
    s->reader.generation += s->reader.has_objects;
  }
  __sync_fetch_and_add(&totals.samples, 1);
  __sync_fetch_and_add(&totals.frames, s->frames);
  const __u64 spent = bpf_ktime_get_ns() - s->header.time;
  __sync_fetch_and_add(&totals.nanoseconds, spent);
  // Deep stacks at a high rate must not take a whole CPU, so we rest as long as we have worked.
  if (s->resting_until < s->header.time) s->resting_until = s->header.time;
  s->resting_until += 2 * spent;
  // perf is to write no sample of its own.
  return 0;
}
