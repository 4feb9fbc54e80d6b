#pragma once

#include <sys/types.h>

#include <string>

namespace unspool {

// Whether enough descriptors are left if this one stays open.
bool MayKeep(int fd);

// One of a thread's files in /proc. It stays open, as reading again costs far less than opening.
class ProcFile {
 public:
  ProcFile(pid_t pid, pid_t tid, const char* name);
  ProcFile(const ProcFile&) = delete;
  ~ProcFile();

  // The first page of its text, valid until the next read of any file. Null, with errno, on
  // failure.
  const char* Read();
  // All of it; empty on failure.
  std::string ReadAll() const;

 private:
  const std::string path_;
  int fd_ = -1;
};

}  // namespace unspool
