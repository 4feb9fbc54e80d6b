// Go's pprof labels, and those of the thread-local custom-labels ABI.
// Each is written as the true lengths of its key and value, and then as much of each as is kept.
#pragma once

#include "machine.h"

enum { kMostLabels = 64, kLongestKey = 128, kLongestValue = 256 };
// Stands for a key's length, to say that labels were left out.
enum { kMoreLabels = 0x7fffffff };

// Go's maps before 1.24.
enum { kSlots = 8, kKeysAt = 8, kValuesAt = 136, kOverflowAt = 264, kBucketBytes = 272 };
enum { kFirstLiveTag = 5, kMostBuckets = 64, kLongestOverflow = 4, kSameSizeGrowth = 8 };

struct GoMap {
  __u64 count;
  __u8 flags, log_buckets;
  __u64 buckets, old_buckets;
};

struct Text {
  __u64 address, length;
};

static __always_inline bool AddText(struct Scratch* s, const struct Text* text, __u64 longest) {
  __u64 length = text->length;
  if (length > longest) length = longest;
  barrier_var(length);
  if (length > longest) return false;
  if (bpf_probe_read_user(RecordEnd(s), length, (const void*)text->address) != 0) return false;
  s->length += length;
  return true;
}

static __always_inline void AddLengths(struct Scratch* s, __u32 key, __u32 value) {
  __u32* lengths = RecordEnd(s);
  lengths[0] = key;
  lengths[1] = value;
  s->length += 8;
}

// Says that labels were left out. Its result ends a loop.
static __always_inline long LeaveOut(struct Scratch* s) {
  s->has_more_labels = true;
  return 1;
}

static __always_inline bool AddLabel(struct Scratch* s, struct Text key, struct Text value) {
  const __u64 start = s->length;
  if (s->labels < kMostLabels && (key.length | value.length) < kMoreLabels) {
    AddLengths(s, key.length, value.length);
    if (AddText(s, &key, kLongestKey) && AddText(s, &value, kLongestValue)) {
      s->labels++;
      return true;
    }
  }
  s->length = start;
  s->has_more_labels = true;
  return false;
}

static long AddGoElement(__u32 index, void* unused) {
  struct Scratch* s = ThisScratch();
  if (!s) return 1;
  struct Text pair[2];
  const __u64 element = s->cursor + (__u64)index * s->process.labels.element_bytes;
  if (bpf_probe_read_user(pair, sizeof pair, (const void*)element) != 0) return LeaveOut(s);
  AddLabel(s, pair[0], pair[1]);
  return 0;
}

// Takes each slot of a bucket in turn, and then those of the buckets that it overflowed into.
static long AddGoSlot(__u32 index, void* unused) {
  struct Scratch* s = ThisScratch();
  if (!s) return 1;
  const __u64 slot = index % kSlots;
  if (index > 0 && slot == 0 && !Peek(s->bucket + kOverflowAt, &s->bucket)) return 1;
  __u8 tag;
  if (s->bucket == 0 || bpf_probe_read_user(&tag, 1, (const void*)(s->bucket + slot)) != 0)
    return 1;
  struct Text key, value;
  const char* at = (const char*)(s->bucket + slot * sizeof key);
  if (tag >= kFirstLiveTag && bpf_probe_read_user(&key, sizeof key, at + kKeysAt) == 0 &&
      bpf_probe_read_user(&value, sizeof value, at + kValuesAt) == 0) {
    AddLabel(s, key, value);
  }
  return 0;
}

static long AddGoBucket(__u32 index, void* unused) {
  struct Scratch* s = ThisScratch();
  if (!s) return 1;
  s->bucket = s->cursor + (__u64)index * kBucketBytes;
  bpf_loop(kSlots * kLongestOverflow, AddGoSlot, 0, 0);
  return 0;
}

static __always_inline void AddGoBuckets(struct Scratch* s, __u64 first, __u64 count) {
  s->cursor = first;
  if (first != 0) bpf_loop(count < kMostBuckets ? count : kMostBuckets, AddGoBucket, 0, 0);
}

// A map that is growing keeps some entries in its old buckets, and marks there those that have
// moved.
static __always_inline void AddGoMap(struct Scratch* s, __u64 variable) {
  __u64 address;
  struct GoMap map;
  if (!Peek(variable, &address) || bpf_probe_read_user(&map, sizeof map, (const void*)address))
    return;
  const __u64 count = 1ull << (map.log_buckets & 31);
  AddGoBuckets(s, map.buckets, count);
  AddGoBuckets(s, map.old_buckets, map.flags & kSameSizeGrowth ? count : count / 2);
  if (s->labels < map.count) s->has_more_labels = true;
}

// This ABI puts each length before its pointer, and marks an empty element with a null key.
static long AddNativeElement(__u32 index, void* unused) {
  struct Scratch* s = ThisScratch();
  __u64 element[4];
  if (!s) return 1;
  if (bpf_probe_read_user(element, sizeof element, (const void*)(s->cursor + 32ull * index)))
    return LeaveOut(s);
  const struct Text key = {element[1], element[0]}, value = {element[3], element[2]};
  // Past a label that cannot be read, one that it overrides would pass for the true one.
  return key.address != 0 && !AddLabel(s, key, value);
}

// Reads a pointer and a count, as both a Go slice and a native set begin.
static __always_inline __u32 BeginArray(struct Scratch* s, __u64 address) {
  struct Text array;
  if (bpf_probe_read_user(&array, sizeof array, (const void*)address) != 0) {
    s->has_more_labels = true;
    return 0;
  }
  s->cursor = array.address;
  if (array.length <= 2 * kMostLabels) return array.length;
  s->has_more_labels = true;
  return 2 * kMostLabels;
}

// Static TLS lies close to the thread pointer. A slot that holds anything else is no offset.
enum { kLargestTlsOffset = 1 << 28 };

static __always_inline __u64 ValueOf(struct Scratch* s, const struct Variable* variable) {
#ifndef __x86_64__
  if (variable->kind == kInRegister) return s->header.registers[kGoroutineRegister];
#endif
  __u64 offset = variable->where, value;
  if (variable->kind == kNowhere) return 0;
  if (variable->kind == kAtTlsOffsetInSlot && !Peek(variable->where, &offset)) return 0;
  if (offset == 0 || offset + kLargestTlsOffset > 2 * kLargestTlsOffset) return 0;
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  return Peek(THREAD_POINTER(task) + offset, &value) ? value : 0;
}

static __always_inline __u64 Follow(__u64 structure, __u32 field) {
  __u64 value;
  return structure != 0 && Peek(structure + field, &value) ? value : 0;
}

static __always_inline void AddLabels(struct Scratch* s) {
  const struct LabelPlan* plan = &s->process.labels;
  const __u64 start = s->length;
  s->labels = 0;
  s->has_more_labels = false;
  // The thread's own g may be the scheduler's or the signal handler's, which carry no labels.
  const __u64 m = Follow(ValueOf(s, &plan->goroutine), plan->g_m);
  const __u64 g = Follow(m, plan->m_curg);
  // x28 may hold anything in the vDSO, and a plan outlives an exec for a moment. A true g points
  // back.
  const __u64 labels = Follow(g, plan->g_m) == m ? Follow(g, plan->g_labels) : 0;
  if (labels != 0 && plan->element_bytes == 0) AddGoMap(s, labels);
  if (labels != 0 && plan->element_bytes != 0) bpf_loop(BeginArray(s, labels), AddGoElement, 0, 0);
  const __u64 set = ValueOf(s, &plan->native_set);
  if (set != 0) bpf_loop(BeginArray(s, set), AddNativeElement, 0, 0);
  if (s->has_more_labels) AddLengths(s, kMoreLabels, 0);
  s->header.label_bytes = s->length - start;
  s->length = (s->length + 7) & ~7ull;
}
