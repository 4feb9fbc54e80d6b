#include "owner.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <string>
#include <system_error>

namespace unspool {

// The kernel shows a process that has gained privilege, and so may hold secrets, as root's.
void RequireOwner(pid_t tid) {
  const char* invoker = getenv("PKEXEC_UID") ? getenv("PKEXEC_UID") : getenv("SUDO_UID");
  const unsigned long uid = invoker ? strtoul(invoker, nullptr, 10) : 0;
  const std::string path = "/proc/" + std::to_string(tid) + "/statm";
  struct stat status;
  if (uid == 0 || (stat(path.c_str(), &status) == 0 && status.st_uid == uid)) return;
  // So it does a thread that is exiting, or a zombie. Those have no memory left.
  unsigned long pages = 0;
  std::ifstream(path) >> pages;
  throw std::system_error(pages == 0 ? ESRCH : EPERM, std::generic_category(), "owner");
}

}  // namespace unspool
