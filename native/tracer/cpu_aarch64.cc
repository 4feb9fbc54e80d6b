#include <elf.h>
#include <signal.h>
#include <sys/ucontext.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>

#include "cpu.h"
#include "request.h"

namespace unspool {
namespace {

constexpr long kRestartSys = 512, kRestartBlock = 516;

user_regs_struct Raw(pid_t tid) {
  user_regs_struct raw = {};
  iovec into = {&raw, sizeof raw};
  Request(PTRACE_GETREGSET, tid, NT_PRSTATUS, &into);
  return raw;
}

}  // namespace

Instruction Decode(const Code& code) {
  uint32_t word;
  std::memcpy(&word, code.data(), sizeof word);
  // Calling the next instruction is only a way to read the pc.
  if (word == 0x94000001) return {};
  // Each mask takes in the forms that authenticate the address.
  if (word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000) return {Effect::kCall};
  if ((word & 0xfffff000) == 0xd65f0000) return {Effect::kReturn};
  if ((word & 0xfefff000) == 0xd61f0000) return {Effect::kIndirectJump};
  if (word == 0xd4000001) return {Effect::kSystemCall};
  const bool moves_to_sp = (word & 0xfffffc1f) == 0x9100001f;
  return {moves_to_sp ? Effect::kLoadsSp : Effect::kPlain};
}

bool ReadRegisters(pid_t tid, Registers* registers) {
  user_regs_struct raw;
  iovec into = {&raw, sizeof raw};
  if (!Request(PTRACE_GETREGSET, tid, NT_PRSTATUS, &into)) return false;
  if (into.iov_len != sizeof raw) {
    errno = ENOEXEC;
    return false;
  }
  std::copy(std::begin(raw.regs), std::end(raw.regs), registers->begin());
  (*registers)[kSp] = raw.sp;
  (*registers)[kPc] = raw.pc;
  return true;
}

void SetPc(pid_t tid, Word pc) {
  user_regs_struct raw = Raw(tid);
  raw.pc = pc;
  iovec from = {&raw, sizeof raw};
  Request(PTRACE_SETREGSET, tid, NT_PRSTATUS, &from);
}

SystemCall SystemCallAhead(const Registers& registers) {
  return {registers[8], registers[0], registers[1]};
}

SystemCall SystemCallUnderWay(pid_t tid) {
  const user_regs_struct raw = Raw(tid);
  return {raw.regs[8], raw.regs[0], raw.regs[1]};
}

bool AwaitsRestart(pid_t tid) {
  const long error = -static_cast<long>(Raw(tid).regs[0]);
  return error >= kRestartSys && error <= kRestartBlock;
}

// The kernel has chosen whether to restart before it lets a tracer look.
void HideInterruption(pid_t) {}

void ClearStepFlag(pid_t) {}

Word SignalSlot(const Registers& at_handler, int number) {
  const Word context = at_handler[kSp] + sizeof(siginfo_t);
  return context + offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(Word);
}

bool BreakAt(pid_t, Word) { return false; }

}  // namespace unspool
