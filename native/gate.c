// Holds a command back until the sampler is attached, so that its first instruction is covered.
//
// Descriptor 3 is a socket to the recorder. We send a byte when ready, wait for one, and exec.
// If exec fails, its errno follows as a second byte.
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { kRecorder = 3, kNotStarted = 127 };

int main(int argc, char** argv) {
  unsigned char byte = 0;
  if (argc < 2 || fcntl(kRecorder, F_SETFD, FD_CLOEXEC) != 0) return kNotStarted;
  if (write(kRecorder, &byte, 1) != 1 || read(kRecorder, &byte, 1) != 1) return kNotStarted;
  execvp(argv[1], argv + 1);
  byte = (unsigned char)errno;
  return write(kRecorder, &byte, 1) == 1 ? kNotStarted : 1;
}
