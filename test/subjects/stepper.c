// Single-steps a program from its first int3 to its second. Before each instruction it writes a
// JSON line to descriptor 3: the registers in DWARF's order, the stack, and the return addresses
// of the calls that it has seen made. Then it holds the program until standard input closes.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kStackBytes = 32768, kDeepest = 256, kInt3 = 0xcc, kLongestInstruction = 15 };

typedef unsigned long long Word;

static struct { Word slot, address; } calls[kDeepest];
static int depth;

static void print_state(FILE* out, int memory, const struct user_regs_struct* r) {
  static unsigned char stack[kStackBytes];
  const Word registers[] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8,
                            r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip};
  fputs("{\"registers\":[", out);
  for (int i = 0; i < 17; i++) fprintf(out, "%s\"0x%llx\"", i ? "," : "", registers[i]);
  fputs("],\"returns\":[", out);
  for (int i = depth - 1; i >= 0; i--) fprintf(out, "\"0x%llx\"%s", calls[i].address, i ? "," : "");
  fputs("],\"stack\":\"", out);
  const ssize_t size = pread(memory, stack, sizeof stack, (off_t)r->rsp);
  for (ssize_t i = 0; i < size; i++) fprintf(out, "%02x", stack[i]);
  fputs("\"}\n", out);
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const pid_t pid = fork();
  if (pid == 0) {
    close(3);
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    execv(argv[1], argv + 1);
    _exit(127);
  }
  waitpid(pid, 0, 0);
  ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_EXITKILL);
  ptrace(PTRACE_CONT, pid, 0, 0);
  waitpid(pid, 0, 0);

  char path[64];
  snprintf(path, sizeof path, "/proc/%d/mem", pid);
  const int memory = open(path, O_RDONLY);
  FILE* out = fdopen(3, "w");
  fprintf(out, "%d\n", pid);
  struct user_regs_struct before = {0}, now;
  for (unsigned char opcode = 0; opcode != kInt3; before = now) {
    Word top;
    if (ptrace(PTRACE_GETREGS, pid, 0, &now) != 0) return 1;
    if (pread(memory, &top, 8, (off_t)now.rsp) != 8) return 1;
    if (pread(memory, &opcode, 1, (off_t)now.rip) != 1) return 1;
    while (depth > 0 && calls[depth - 1].slot < now.rsp) depth--;
    const int pushed_next_address = top > before.rip && top <= before.rip + kLongestInstruction;
    if (now.rsp == before.rsp - 8 && pushed_next_address && top != now.rip && depth < kDeepest) {
      calls[depth].slot = now.rsp;
      calls[depth++].address = top;
    }
    print_state(out, memory, &now);
    ptrace(PTRACE_SINGLESTEP, pid, 0, 0);
    waitpid(pid, 0, 0);
  }
  fclose(out);
  while (getchar() != EOF) continue;
  return kill(pid, SIGKILL);
}
