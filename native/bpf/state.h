// The maps, and the sample that is being made on this CPU.
#pragma once

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stdbool.h>
// These need the types above.
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "shared.h"

enum { kRecordBytes = 1 << 19, kCacheBits = 11, kRememberedStacks = 256, kStretchBytes = 1024 };

struct Rule {
  __u8 kind, cfa_register, operand, saved;
  __s32 cfa_offset, return_value, frame_value;
};

struct CachedRule {
  __u64 key, mapping_list;
  struct Rule rule;
};

struct ThreadStack {
  __u64 tid, pointer, bottom;
};

// The work in hand lives in a map, where the verifier need not follow each of its values.
struct Scratch {
  struct Process process;
  struct Mapping mapping;
  __u64 registers[kMostRegisters];
  __u64 word;       // the last that was read
  __u64 low, high;  // the bounds of a search
  __u64 table, rows_at, target;
  __u64 cursor, bucket;
  __u32 row_bytes, address_bits;
  __u32 frames, labels;
  bool is_exact;  // the pc is that of an interrupted instruction, and no return address
  bool has_all_registers, has_frame_pointer, has_more_labels, has_guessed;
  __u64 resting_until;
  __u64 stretch_start;  // of the stack that this walk fetched last, or kNoStretch
  __u64 stretch[kStretchBytes / 8];
  struct CachedRule cache[1 << kCacheBits];
  struct ThreadStack stacks[kRememberedStacks];
  __u64 remembered[kRememberedStacks];
  struct Reader reader;
  __u64 length;
  union {
    struct SampleHeader header;
    __u8 record[kRecordBytes + kPageBytes];
  };
};

const volatile struct Settings settings SEC(".rodata.settings") = {};
struct Totals totals = {};

#define DEFINE_MAP(name, kind, flags, Key, Value) \
  struct {                                        \
    __uint(type, kind);                           \
    __uint(map_flags, flags);                     \
    __uint(max_entries, 1);                       \
    __type(key, Key);                             \
    __type(value, Value);                         \
  } name SEC(".maps")

// The loader sets their sizes. The hashes take memory only for what is put in them.
DEFINE_MAP(scratches, BPF_MAP_TYPE_ARRAY, 0, __u32, struct Scratch);
DEFINE_MAP(processes, BPF_MAP_TYPE_HASH, BPF_F_NO_PREALLOC, __u32, struct Process);
DEFINE_MAP(read_programs, BPF_MAP_TYPE_HASH, BPF_F_NO_PREALLOC, __u32, struct ReadProgram);
DEFINE_MAP(tables, BPF_MAP_TYPE_HASH, BPF_F_NO_PREALLOC, __u64, struct TableHeader);
DEFINE_MAP(chunks, BPF_MAP_TYPE_HASH, BPF_F_NO_PREALLOC, struct ChunkKey, struct Chunk);

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, kRingBytes);
} samples SEC(".maps");

// Limits a 64-bit variable, in a way that the verifier must see. Given a comparison in C, clang may
// test one copy and use another from the stack, and Linux 6.1 does not know them to be the same.
#define CLAMP(variable, most) \
  asm volatile("if %0 <= %1 goto +1\n%0 = %1" : "+r"(variable) : "i"(most))

static __always_inline struct Scratch* ThisScratch(void) {
  const __u32 cpu = bpf_get_smp_processor_id();
  return bpf_map_lookup_elem(&scratches, &cpu);
}

// Room for up to a page. The mask is for the verifier: the limits on frames keep within it.
static __always_inline void* RecordEnd(struct Scratch* s) {
  __u64 at = s->length;
  barrier_var(at);
  return s->record + (at & (kRecordBytes - 1));
}

static __always_inline const void* Fetch(__u64 owner, __u64 offset) {
  const struct ChunkKey key = {owner, offset / kChunkStride};
  const struct Chunk* chunk = bpf_map_lookup_elem(&chunks, &key);
  __u64 within = offset % kChunkStride;
  CLAMP(within, kChunkStride - 1);
  return chunk ? chunk->bytes + within : 0;
}

static __always_inline bool Peek(__u64 address, __u64* value) {
  return bpf_probe_read_user(value, sizeof *value, (const void*)address) == 0;
}

static __always_inline void AddReading(struct Scratch* s, __u64 address, __u64 value) {
  if (s->length > kRecordBytes - kLargestCopy - 2 * sizeof(struct Reading)) return;
  struct Reading* reading = RecordEnd(s);
  reading->address = address;
  reading->value = value;
  s->length += sizeof *reading;
  s->header.reading_count++;
}

// No stretch starts there, as they are aligned.
enum { kNoStretch = 1 };

// A fetch costs more than a kilobyte of copying, and a walk's next words are close by. A stretch
// lies within a page, so it can be read just where the word can.
static __always_inline bool PeekStack(struct Scratch* s, __u64 address) {
  if (address % 8 != 0) return Peek(address, &s->word);
  __u64 within = address % kStretchBytes;
  const __u64 start = address - within;
  if (start != s->stretch_start) {
    s->stretch_start = kNoStretch;
    if (bpf_probe_read_user(s->stretch, kStretchBytes, (const void*)start) != 0) {
      s->word = 0;
      return false;
    }
    s->stretch_start = start;
  }
  within /= 8;
  CLAMP(within, kStretchBytes / 8 - 1);
  s->word = s->stretch[within];
  return true;
}

// Every word that a walk reads goes into the sample, so that the walk can be repeated and
// explained.
static __always_inline bool ReadWord(struct Scratch* s, __u64 address) {
  if (address == kFrameMark || !PeekStack(s, address)) return false;
  AddReading(s, address, s->word);
  return true;
}
