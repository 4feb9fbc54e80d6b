#include "proc_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

namespace unspool {
namespace {

constexpr rlim_t kSpareDescriptors = 16;

}  // namespace

bool MayKeep(int fd) {
  static const rlim_t limit = [] {
    rlimit limits;
    getrlimit(RLIMIT_NOFILE, &limits);
    limits.rlim_cur = limits.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limits);
    return limits.rlim_max;
  }();
  return fd + kSpareDescriptors < limit;
}

ProcFile::ProcFile(pid_t pid, pid_t tid, const char* name)
    : path_("/proc/" + std::to_string(pid) + "/task/" + std::to_string(tid) + "/" + name) {}

ProcFile::~ProcFile() {
  if (fd_ >= 0) close(fd_);
}

const char* ProcFile::Read() {
  static char text[4096];
  const int fd = fd_ >= 0 ? fd_ : open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return nullptr;
  const ssize_t count = pread(fd, text, sizeof text - 1, 0);
  const int error = count == 0 ? ESRCH : errno;
  if (MayKeep(fd)) {
    fd_ = fd;
  } else {
    close(fd);
  }
  errno = error;
  if (count <= 0) return nullptr;
  text[count] = '\0';
  return text;
}

std::string ProcFile::ReadAll() const {
  std::string text;
  const int fd = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return text;
  char piece[16384];
  for (ssize_t count; (count = read(fd, piece, sizeof piece)) > 0;) text.append(piece, count);
  close(fd);
  return text;
}

}  // namespace unspool
