// Prints how many of its arguments, each prog:ID or map:ID, the kernel still has. It opens none.
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int count = 0;
  for (int at = 1; at < argc; at++) {
    const unsigned id = (unsigned)atol(strchr(argv[at], ':') + 1);
    union bpf_attr attr;
    memset(&attr, 0, sizeof attr);
    attr.start_id = id - 1;
    const int command = argv[at][0] == 'p' ? BPF_PROG_GET_NEXT_ID : BPF_MAP_GET_NEXT_ID;
    count += syscall(SYS_bpf, command, &attr, sizeof attr) == 0 && attr.next_id == id;
  }
  printf("%d\n", count);
}
