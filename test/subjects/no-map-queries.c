// To be preloaded: answers PROCMAP_QUERY as Linux did before 6.11.
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, void* argument) {
  if ((request & 0xffff) != ('f' << 8 | 17)) return syscall(SYS_ioctl, fd, request, argument);
  errno = ENOTTY;
  return -1;
}
