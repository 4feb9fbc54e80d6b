// Runs the read program of the sampled process, if it has one. Its output ends the sample.
#pragma once

#include "stack_top.h"

static __always_inline bool HostFetch(struct Scratch* s, void* into, __u64 length, __u64 address) {
  return bpf_probe_read_user(into, length, (const void*)address) == 0;
}

static __always_inline void* HostRoom(struct Scratch* s) {
  return s->length + sizeof(struct Entry) <= s->target ? RecordEnd(s) : 0;
}

static __always_inline void HostCommit(struct Scratch* s, __u64 bytes) { s->length += bytes; }

#define READER_HOST struct Scratch
#include "../read_program.h"

// A call from bpf_loop costs more than a step does.
enum { kStepsTogether = 32 };

static long TakeReadSteps(__u32 index, void* unused) {
  struct Scratch* s = ThisScratch();
  if (!s) return 1;
#pragma nounroll
  for (int step = 0; step < kStepsTogether; step++) {
    if (!ReadStep(s, &s->reader)) return 1;
  }
  return 0;
}

// The id that it has in its own container.
static __always_inline __u32 OwnTid(void) {
  struct pid* pid = BPF_CORE_READ((struct task_struct*)bpf_get_current_task(), thread_pid);
  const char* numbers = (const char*)pid + bpf_core_field_offset(struct pid, numbers);
  const struct upid* number =
      (const void*)(numbers + BPF_CORE_READ(pid, level) * bpf_core_type_size(struct upid));
  return BPF_CORE_READ(number, nr);
}

static __always_inline void RunReadProgram(struct Scratch* s) {
  const struct ReadProgram* program = bpf_map_lookup_elem(&read_programs, &s->header.pid);
  struct Reader* reader = &s->reader;
  if (!program || bpf_probe_read_kernel(&reader->program, sizeof *program, program) != 0) return;
  __builtin_memcpy(reader->inputs, s->header.registers, sizeof s->header.registers);
  __u64 slot = s->header.tid % kRememberedStacks;
  CLAMP(slot, kRememberedStacks - 1);
  reader->inputs[kOwnTid] = OwnTid();
  reader->inputs[kStackTop] = FindStackTop(s);
  reader->inputs[kRemembered] = s->remembered[slot];
  BeginReading(reader);
  s->target = s->length + kMostReadBytes < kRecordBytes ? s->length + kMostReadBytes : kRecordBytes;
  bpf_loop(kMostReadSteps / kStepsTogether, TakeReadSteps, 0, 0);
  CLAMP(slot, kRememberedStacks - 1);
  s->remembered[slot] = reader->inputs[kRemembered];
}
