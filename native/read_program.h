// Runs the program with which a runtime asks for memory at the instant of a sample. It is C, for
// the BPF program, and C++, for the watcher. engine/process/runtime/read-program.ts writes them.
//
// Whoever wants ReadStep defines READER_HOST, as a type, and before including this file:
//   bool HostFetch(host, into, length, address)  reads the target's memory
//   void* HostRoom(host)                         gives room for an Entry, or null
//   void HostCommit(host, bytes)                 keeps that much of it
//   CLAMP(variable, most)                        limits a 64-bit variable
#ifndef UNSPOOL_READ_PROGRAM_TYPES
#define UNSPOOL_READ_PROGRAM_TYPES

#include <linux/types.h>

enum {
  kMostInstructions = 512,
  kMostReadSteps = 1 << 16,
  kMostReadBytes = 256 << 10,
  kReaderRegisters = 16,
  kBlockPiece = 2048,
  kWindowBytes = 160,
  kWindowBits = 5,
  kWindows = 1 << kWindowBits,
  kSmallestPage = 4096,
  kSentKeys = 1 << 14,
};

// After the thread's registers, by their DWARF numbers.
enum { kOwnTid = 33, kStackTop, kRemembered, kInputs };

// `a` and `b` are registers, and `n` is the operand.
enum Operation {
  kEnd,
  kSet,          // a = n, unsigned
  kSetHigh,      // a |= n << 32
  kInput,        // a = input n
  kRemember,     // a may be the thread's kRemembered at its next sample, and so may anything else
  kAdd,          // a = b + n
  kAddRegister,  // a += b
  kSubtract,     // a -= b
  kAnd,          // a = b & n
  kShiftLeft,    // a = b << n
  kShiftRight,   // a = b >> n
  kMix,          // a = a hash of a and b
  kJump,         // go to n
  kIfEqual,      // go to n if a == b
  kIfUnequal,    // go to n if a != b
  kIfBelow,      // go to n if a < b, unsigned
  kOnFault,      // from now on, go to n where memory cannot be read
  kPeek,         // a = the `size` bytes at b + n
  kKeep,         // the same, and the sample keeps them
  kDigest,       // the same as kPeek, and it is mixed into the last register
  kNote,         // the sample keeps a, as though it lay at b + n
  kOpenObject,   // go to n if the object whose key is a, below 2^52, has been sent
  kBlock,        // add the b bytes at a to that object, which uses up both registers
  kCloseObject,  // send it, under the key a
};

struct Instruction {
  __u8 operation, a, b, size;
  __s32 operand;
};

struct ReadProgram {
  struct Instruction code[kMostInstructions];
};

enum EntryKind { kWordEntry, kOpenEntry, kBlockEntry, kCloseEntry };

// Only `length` of the bytes are sent, rounded up to a word.
struct Entry {
  __u32 kind, length;
  __u64 address;
  __u64 words[kBlockPiece / 8];
};

// Some of the target's memory, as this run found it. The last word is room for a load.
struct Window {
  __u64 run, start, length;
  __u8 bytes[kWindowBytes + 8];
};

struct Reader {
  struct ReadProgram program;
  __u64 inputs[kInputs];
  __u64 registers[kReaderRegisters];
  __u64 at, on_fault, word;
  __u64 run, last_window;
  struct Window windows[kWindows];
  // Add one to it when output that has objects is lost, and all will be sent again.
  __u64 generation;
  __u64 has_objects;
  __u64 sent[kSentKeys];
};

#endif
#ifdef READER_HOST

#define READER_FUNCTION static inline __attribute__((always_inline))

READER_FUNCTION void BeginReading(struct Reader* reader) {
  __builtin_memset(reader->registers, 0, sizeof reader->registers);
  reader->at = reader->has_objects = 0;
  reader->run++;
  reader->on_fault = kMostInstructions;
}

READER_FUNCTION bool AddEntry(READER_HOST* host, enum EntryKind kind, __u64 address, __u64 word) {
  struct Entry* entry = (struct Entry*)HostRoom(host);
  if (!entry) return false;
  entry->kind = kind;
  entry->length = kind == kWordEntry ? 8 : 0;
  entry->address = address;
  entry->words[0] = word;
  HostCommit(host, kind == kWordEntry ? 24 : 16);
  return true;
}

// A long block takes a step for each piece.
READER_FUNCTION bool AddBlock(READER_HOST* host, struct Reader* reader, __u64* from, __u64* left) {
  struct Entry* entry = (struct Entry*)HostRoom(host);
  if (!entry) return false;
  __u64 length = *left;
  CLAMP(length, kBlockPiece);
  if (!HostFetch(host, entry->words, length, *from)) {
    reader->at = reader->on_fault;
    return true;
  }
  entry->kind = kBlockEntry;
  entry->length = length;
  entry->address = *from;
  HostCommit(host, 16 + ((length + 7) & ~7ull));
  *from += length;
  *left -= length;
  if (*left != 0) reader->at--;
  return true;
}

READER_FUNCTION bool Shows(const struct Reader* reader, const struct Window* window, __u64 address,
                           __u64 size) {
  const __u64 within = address - window->start;
  return within < window->length && within + size <= window->length && window->run == reader->run;
}

// A fetch costs much the same whatever its length, so the first field of a structure brings the
// rest. A program comes back to structures, so each has a window that its address chooses.
READER_FUNCTION bool FetchWord(READER_HOST* host, struct Reader* reader, __u64 base, __u64 address,
                               __u64 size) {
  __u64 slot = reader->last_window;
  CLAMP(slot, kWindows - 1);
  struct Window* window = &reader->windows[slot];
  if (!Shows(reader, window, address, size)) {
    reader->last_window = slot = (base * 0x9e3779b97f4a7c15ull) >> (64 - kWindowBits);
    CLAMP(slot, kWindows - 1);
    window = &reader->windows[slot];
    if (!Shows(reader, window, address, size)) {
      const __u64 start = address - base <= kWindowBytes - size ? base : address;
      const __u64 page_end = ((address + size - 1) | (kSmallestPage - 1)) + 1;
      __u64 length = page_end - start;
      CLAMP(length, kWindowBytes);
      window->length = 0;
      if (!HostFetch(host, window->bytes, length, start)) return false;
      window->run = reader->run;
      window->start = start;
      window->length = length;
    }
  }
  __u64 within = address - window->start;
  CLAMP(within, kWindowBytes);
  __u64 word;
  __builtin_memcpy(&word, window->bytes + within, 8);
  reader->word = size < 8 ? word & ((1ull << 8 * size) - 1) : word;
  return true;
}

READER_FUNCTION __u64* SentSlot(struct Reader* reader, __u64 key) {
  __u64 slot = (key * 0x9e3779b97f4a7c15ull) >> 50;
  CLAMP(slot, kSentKeys - 1);
  return &reader->sent[slot];
}

READER_FUNCTION __u64 Mixed(__u64 first, __u64 second) {
  const __u64 product = (first ^ second) * 0x9e3779b97f4a7c15ull;
  return product ^ product >> 32;
}

// False once the program has ended, or has no more room.
READER_FUNCTION bool ReadStep(READER_HOST* host, struct Reader* reader) {
  __u64 at = reader->at++;
  if (at >= kMostInstructions) return false;
  CLAMP(at, kMostInstructions - 1);
  const struct Instruction* instruction = &reader->program.code[at];
  __u64 first = instruction->a, second = instruction->b, size = instruction->size;
  CLAMP(first, kReaderRegisters - 1);
  CLAMP(second, kReaderRegisters - 1);
  __u64 *a = &reader->registers[first], *b = &reader->registers[second];
  __u64 n = (__u64)(__s64)instruction->operand;
  const __u64 sum = *b + n;
  switch (instruction->operation) {
    case kSet:
      *a = (__u32)n;
      return true;
    case kSetHigh:
      *a |= n << 32;
      return true;
    case kInput:
      CLAMP(n, kInputs - 1);
      *a = reader->inputs[n];
      return true;
    case kRemember:
      reader->inputs[kRemembered] = *a;
      return true;
    case kAdd:
      *a = sum;
      return true;
    case kAddRegister:
      *a += *b;
      return true;
    case kSubtract:
      *a -= *b;
      return true;
    case kAnd:
      *a = *b & n;
      return true;
    case kShiftLeft:
      *a = *b << (n & 63);
      return true;
    case kShiftRight:
      *a = *b >> (n & 63);
      return true;
    case kMix:
      *a = Mixed(*a, *b);
      return true;
    case kJump:
      reader->at = n;
      return true;
    case kIfEqual:
      if (*a == *b) reader->at = n;
      return true;
    case kIfUnequal:
      if (*a != *b) reader->at = n;
      return true;
    case kIfBelow:
      if (*a < *b) reader->at = n;
      return true;
    case kOnFault:
      reader->on_fault = n;
      return true;
    case kPeek:
    case kKeep:
    case kDigest:
      CLAMP(size, 8);
      if (!FetchWord(host, reader, *b, sum, size)) {
        reader->at = reader->on_fault;
        return true;
      }
      *a = reader->word;
      if (instruction->operation == kDigest) {
        __u64* digest = &reader->registers[kReaderRegisters - 1];
        *digest = Mixed(*digest, reader->word);
      }
      return instruction->operation != kKeep || AddEntry(host, kWordEntry, sum, *a);
    case kNote:
      return AddEntry(host, kWordEntry, sum, *a);
    case kOpenObject:
      if (*SentSlot(reader, *a) != *a + (reader->generation << 52)) {
        return AddEntry(host, kOpenEntry, *a, 0);
      }
      reader->at = n;
      return true;
    case kBlock:
      return AddBlock(host, reader, a, b);
    case kCloseObject:
      if (!AddEntry(host, kCloseEntry, *a, 0)) return false;
      *SentSlot(reader, *a) = *a + (reader->generation << 52);
      reader->has_objects = 1;
      return true;
    default:
      return false;
  }
}

#endif
