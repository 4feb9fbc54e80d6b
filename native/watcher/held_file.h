#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <string>

#include "proc_file.h"

namespace unspool {

// While a file is held, no other can be given its inode.
class HeldFile {
 public:
  HeldFile(const std::string& path, uint64_t inode) : fd_(open(path.c_str(), O_PATH | O_CLOEXEC)) {
    if (fd_ < 0 || (MayKeep(fd_) && fstat(fd_, &first_) == 0 && first_.st_ino == inode)) return;
    close(fd_);
    fd_ = -1;
  }
  HeldFile(const HeldFile&) = delete;
  ~HeldFile() {
    if (fd_ >= 0) close(fd_);
  }

  // False too if it could not be held.
  bool IsUnchanged() const {
    struct stat now;
    return fd_ >= 0 && fstat(fd_, &now) == 0 && now.st_size == first_.st_size &&
           now.st_mtim.tv_sec == first_.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == first_.st_mtim.tv_nsec;
  }

 private:
  int fd_;
  struct stat first_ = {};
};

}  // namespace unspool
