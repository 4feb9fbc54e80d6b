#include <elf.h>
#include <sys/ucontext.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <cerrno>
#include <cstddef>

#include "cpu.h"
#include "request.h"

namespace unspool {
namespace {

// The kernel's own error numbers, which only a tracer sees.
constexpr long kRestartSys = 512, kRestartNoIntr = 513, kRestartNoHand = 514, kRestartBlock = 516;
constexpr Word kStepFlag = 0x100;

user_regs_struct Raw(pid_t tid) {
  user_regs_struct raw = {};
  Request(PTRACE_GETREGS, tid, 0, &raw);
  return raw;
}

// The error that a system call is ending with; 0 outside one.
long ErrorOf(const user_regs_struct& raw) {
  return static_cast<long>(raw.orig_rax) < 0 ? 0 : -static_cast<long>(raw.rax);
}

bool IsPrefix(uint8_t byte) {
  return std::string_view("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3").find(byte) !=
         std::string_view::npos;
}

}  // namespace

Instruction Decode(const Code& code) {
  size_t at = 0;
  bool repeats = false;
  for (; at < code.size() - 4 && IsPrefix(code[at]); at++) repeats |= code[at] >= 0xf2;
  const uint8_t rex = (code[at] & 0xf0) == 0x40 ? code[at++] : 0;
  const uint8_t opcode = code[at], modrm = code[at + 1], field = (modrm >> 3) & 7;

  // Calling the next instruction, which pops, is only a way to read the pc.
  const bool calls_next = code[0] == 0xe8 && (code[1] | code[2] | code[3] | code[4]) == 0;
  if (calls_next && (code[code[5] == 0x41 ? 6 : 5] & 0xf8) == 0x58) return {};
  if (opcode == 0xe8 || (opcode == 0xff && field == 2)) return {Effect::kCall};
  if (opcode == 0xc3 || opcode == 0xc2) return {Effect::kReturn};
  if (opcode == 0xff && field == 4) return {Effect::kIndirectJump};
  if (opcode == 0x0f && modrm == 0x05) return {Effect::kSystemCall};
  if (repeats && opcode >= 0xa4 && opcode <= 0xaf) return {Effect::kRepeats, at + 1};
  // mov, xchg, pop, and lea from another register. Those that leave rsp as it is do no harm.
  const bool is_lea_from_sp = (modrm & 7) == 4 && code[at + 2] == 0x24 && (rex & 3) == 0;
  const bool may_load = opcode == 0x89 || opcode == 0x8b || opcode == 0x87 || opcode == 0x94 ||
                        (opcode == 0x5c && (rex & 1) == 0) || (opcode == 0x8d && !is_lea_from_sp);
  return {may_load ? Effect::kLoadsSp : Effect::kPlain};
}

bool ReadRegisters(pid_t tid, Registers* registers) {
  user_regs_struct r;
  iovec into = {&r, sizeof r};
  if (!Request(PTRACE_GETREGSET, tid, NT_PRSTATUS, &into)) return false;
  if (into.iov_len != sizeof r) {
    errno = ENOEXEC;
    return false;
  }
  *registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
  return true;
}

void SetPc(pid_t tid, Word pc) { Request(PTRACE_POKEUSER, tid, offsetof(user, regs.rip), pc); }

SystemCall SystemCallAhead(const Registers& registers) {
  return {registers[0], registers[5], registers[4]};
}

SystemCall SystemCallUnderWay(pid_t tid) {
  const user_regs_struct raw = Raw(tid);
  return {raw.orig_rax, raw.rdi, raw.rsi};
}

bool AwaitsRestart(pid_t tid) {
  const long error = ErrorOf(Raw(tid));
  return error == kRestartSys || error == kRestartNoIntr || error == kRestartNoHand ||
         error == kRestartBlock;
}

void HideInterruption(pid_t tid) {
  if (ErrorOf(Raw(tid)) != EINTR) return;
  Request(PTRACE_POKEUSER, tid, offsetof(user, regs.rax), -kRestartNoHand);
}

void ClearStepFlag(pid_t tid) {
  const Word flags = Raw(tid).eflags;
  if (flags & kStepFlag)
    Request(PTRACE_POKEUSER, tid, offsetof(user, regs.eflags), flags ^ kStepFlag);
}

Word SignalSlot(const Registers& at_handler, int number) {
  const Word context = at_handler[kSp] + sizeof(Word);
  const int slot = number == kPc ? REG_RIP : REG_RSP;
  return context + offsetof(ucontext_t, uc_mcontext.gregs) + slot * sizeof(Word);
}

bool BreakAt(pid_t tid, Word address) {
  const auto set = [tid](int number, Word value) {
    const size_t offset = offsetof(user, u_debugreg) + number * sizeof(Word);
    return Request(PTRACE_POKEUSER, tid, offset, value);
  };
  return address == 0 ? set(7, 0) : set(0, address) && set(7, 1);
}

}  // namespace unspool
