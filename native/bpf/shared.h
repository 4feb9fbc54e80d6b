// What the BPF program and its loader agree on. record/ebpf/protocol.ts mirrors these layouts.
#pragma once

#include <linux/types.h>

#include "../read_program.h"

enum {
  kMostFrames = 4096,
  kMostRegisters = 33,
  kPageBytes = 4096,
  kRingBytes = 1 << 25,
  // Within a sample, and with the pages that go before it.
  kLargestCopy = 65528,
  kLargestWholeCopy = 4 << 20,
  // A binary's table is made in parts, one for each 2^kPartBits bytes of code.
  kPartBits = 20,
  // Inferred rules have parts of their own, which are numbered from 2^kInferredBit.
  kInferredPartBits = 16,
  kInferredBit = 31,
  // Tables and lists of mappings are kept in chunks, each of which fills one 4 KiB allocation.
  // A chunk repeats the start of the next, so that no item is ever split.
  kChunkStride = 3960,
  kLargestItem = 40,
  kTableHeaderBytes = 32,
  kRuleBytes = 16,
};

// Why the walk in the kernel ended. Captures store these numbers: add to them, never change them.
enum Stop {
  kGoOn = 0,
  kRoot = 1,
  kNoUserState = 2,
  kUnknownCode = 3,
  kTablePending = 4,
  kOverBudget = 5,
  kNoRule = 6,
  kNotExpressible = 7,
  kStackSwitch = 8,
  kRegisterUnknown = 9,
  kUnreadable = 10,
  kNoProgress = 11,
  kTooDeep = 12,
  kNoTable = 13,
};

// A sample's `stop` also says whether an inferred rule was used, and where the copy ends.
enum { kHasGuessed = 1 << 8 };
enum CopyEnd { kAtFixedSize = 0, kAtTop = 1 << 9, kForLackOfRoom = 2 << 9 };

enum { kCopyAlways = 1, kCopyWhole = 2 };

struct Settings {
  __u32 pid_namespace;  // the inode of the one in which ids are reported
  __u32 kernel_frames;
  __u32 copy_bytes;
  __u32 copying;
};

struct ChunkKey {
  __u64 owner;
  __u64 index;
};

struct Chunk {
  __u8 bytes[kChunkStride + kLargestItem];
};

// The header of a compact table, as docs/tables.md describes it.
struct TableHeader {
  char magic[4];
  __u8 version, row_bytes, address_bits, unit;
  __u64 first_address;
  __u32 rules, pages, rows;
  __u32 refusal;  // a Stop, for a table that will not be loaded
};

struct Mapping {
  __u64 start, end;
  __u64 bias;    // less this, a runtime address is an ELF address
  __u64 origin;  // where the binary's first part starts
  __u64 binary;  // 0 for code that has none
};

enum { kNowhere = 0, kAtTlsOffset = 1, kAtTlsOffsetInSlot = 2, kInRegister = 3 };

struct Variable {
  __u64 kind;
  __u64 where;
};

struct LabelPlan {
  struct Variable goroutine, native_set;
  __u32 g_m, m_curg, g_labels;
  __u32 element_bytes;  // 0 if the labels are a map
};

struct Process {
  __u64 mapping_list;
  __u64 mapping_count;
  struct LabelPlan labels;
};

struct Totals {
  __u64 samples, lost, frames, nanoseconds;
};

// It is followed by the two chains, the labels, the readings, the copy of the stack, and the output
// of a read program.
struct SampleHeader {
  __u64 time, event;
  __u64 wanted_table;
  __u32 pid, tid, cpu;
  __u32 abi, stop;
  __u32 kernel_depth, user_depth;
  __u32 label_bytes, reading_count, copy_bytes;
  __u64 registers[kMostRegisters];
};

// More of the copy of the stack, for the next sample of that CPU.
struct StackPage {
  __u64 mark;  // 0, where a sample has its time
  __u64 time;
  __u32 cpu;
  __u32 offset;  // from the stack pointer
  __u64 length;
  __u8 bytes[kPageBytes];
};

// A word of user memory. At kFrameMark it is instead the address of a frame that was found.
struct Reading {
  __u64 address, value;
};

enum { kFrameMark = 0 };
