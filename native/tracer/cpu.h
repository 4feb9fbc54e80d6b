// All that the tracer knows of a processor. Each has a file that implements it.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace unspool {

using Word = uint64_t;

#if defined(__x86_64__)
constexpr int kRegisterCount = 17, kFp = 6, kSp = 7, kPc = 16;
constexpr std::string_view kTrap = "\xcc";
// How far the pc has moved when a trap is reported.
constexpr Word kTrapAdvance = 1;
constexpr int kTrapCode = SI_KERNEL;
constexpr std::optional<int> kLinkRegister;
#elif defined(__aarch64__)
constexpr int kRegisterCount = 33, kFp = 29, kSp = 31, kPc = 32;
constexpr std::string_view kTrap("\x00\x00\x20\xd4", 4);
constexpr Word kTrapAdvance = 0;
constexpr int kTrapCode = TRAP_BRKPT;
constexpr std::optional<int> kLinkRegister = 30;
#endif

// In DWARF's order.
using Registers = std::array<Word, kRegisterCount>;
using Code = std::array<uint8_t, 16>;

enum class Effect { kPlain, kCall, kReturn, kIndirectJump, kLoadsSp, kSystemCall, kRepeats };

struct Instruction {
  Effect effect = Effect::kPlain;
  // Given only for one that repeats.
  Word length = 0;
};

struct SystemCall {
  Word number = 0, first = 0, second = 0;
};

Instruction Decode(const Code& code);

// False if the thread has gone or, with errno set to ENOEXEC, if it runs 32-bit code.
bool ReadRegisters(pid_t tid, Registers* registers);
void SetPc(pid_t tid, Word pc);

// The call that a thread is about to make.
SystemCall SystemCallAhead(const Registers& registers);
// The call that a thread is stopped in.
SystemCall SystemCallUnderWay(pid_t tid);
// The call was interrupted, and the kernel has yet to wind the pc back or run a handler.
bool AwaitsRestart(pid_t tid);
// Some calls fail with EINTR merely because we stopped the thread. This has them made again.
void HideInterruption(pid_t tid);
// A `pushf` that was stepped saves the flag that steps, and `popf` brings it back.
void ClearStepFlag(pid_t tid);

// Where the kernel has saved a register, given the registers at a handler's first instruction.
Word SignalSlot(const Registers& at_handler, int number);

// Sets this thread's hardware breakpoint, or clears it given 0. False if there is none to be had.
bool BreakAt(pid_t tid, Word address);

}  // namespace unspool
