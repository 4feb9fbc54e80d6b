#include "code_maps.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <sstream>

#include "proc_file.h"

namespace unspool {
namespace {

// The argument of the ioctl PROCMAP_QUERY, which older headers lack.
struct Query {
  uint64_t size = sizeof(Query), flags = 0, address = 0;
  uint64_t start = 0, end = 0, rights = 0, page_bytes = 0, offset = 0, inode = 0;
  uint32_t device[2] = {}, path_bytes = 0, build_id_bytes = 0;
  uint64_t path_at = 0, build_id_at = 0;
};
constexpr uint64_t kExecutable = 0x04, kOrNext = 0x10;
constexpr size_t kLongestBuildId = 20;

Outline OutlineOf(const Query& query) {
  return {query.start, query.end, query.offset, query.inode};
}

// Finds the first mapping that ends above its address. If there is none, `end` stays 0.
bool Ask(int fd, uint64_t address, uint64_t rights, Query* query) {
  query->address = address;
  query->flags = rights | kOrNext;
  return ioctl(fd, _IOWR('f', 17, Query), query) == 0 || errno == ENOENT;
}

}  // namespace

bool Outline::Fits(const Outline& other) const {
  return start == other.start && end == other.end && offset == other.offset && inode == other.inode;
}

bool MappedCode::operator==(const MappedCode& other) const {
  return Fits(other) && path == other.path && build_id == other.build_id &&
         modified_ns == other.modified_ns;
}

CodeMaps::CodeMaps(pid_t tid)
    : folder_("/proc/" + std::to_string(tid)),
      fd_(open((folder_ + "/maps").c_str(), O_RDONLY | O_CLOEXEC)) {}

CodeMaps::~CodeMaps() {
  if (fd_ >= 0) close(fd_);
}

bool CodeMaps::may_be_kept() const { return fd_ >= 0 && MayKeep(fd_); }

// One more than the time, or 0 if its path leads to another file or to none.
uint64_t CodeMaps::ModifiedAt(const MappedCode& code) const {
  struct stat file;
  const bool is_there = code.is_file() && stat(PlaceOf(code).c_str(), &file) == 0;
  if (!is_there || file.st_ino != code.inode) return 0;
  return file.st_mtim.tv_sec * 1'000'000'000ul + file.st_mtim.tv_nsec + 1;
}

std::optional<MappedCode> CodeMaps::Describe(const Outline& outline) const {
  char path[PATH_MAX], build_id[kLongestBuildId];
  path[0] = '\0';
  Query query;
  query.path_at = reinterpret_cast<uintptr_t>(path);
  query.path_bytes = sizeof path;
  query.build_id_at = reinterpret_cast<uintptr_t>(build_id);
  query.build_id_bytes = sizeof build_id;
  if (!Ask(fd_, outline.start, 0, &query) || !(query.rights & kExecutable)) return std::nullopt;
  MappedCode code{OutlineOf(query), path, {}};
  code.build_id.assign(build_id, query.build_id_bytes);
  if (code.build_id.empty()) code.modified_ns = ModifiedAt(code);
  return code;
}

std::optional<std::vector<Outline>> CodeMaps::All() const {
  std::vector<Outline> all;
  for (Query next; Ask(fd_, all.empty() ? 0 : all.back().end, kExecutable, &next); next = {}) {
    if (next.end == 0) return all;
    all.push_back(OutlineOf(next));
  }
  return std::nullopt;
}

std::vector<MappedCode> CodeMaps::ReadText() const {
  std::stringstream lines;
  char piece[16384];
  for (ssize_t count; (count = read(fd_, piece, sizeof piece)) > 0;) lines.write(piece, count);
  std::vector<MappedCode> all;
  for (std::string line; std::getline(lines, line);) {
    const size_t execute_at = line.find(' ') + 3;
    if (execute_at >= line.size() || line[execute_at] != 'x') continue;
    MappedCode code;
    int path_at = 0;
    if (sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n",
               &code.start, &code.end, &code.offset, &code.inode, &path_at) != 4) {
      continue;
    }
    code.path = line.substr(path_at);
    for (size_t at; (at = code.path.find("\\012")) != line.npos;) code.path.replace(at, 4, "\n");
    code.modified_ns = ModifiedAt(code);
    all.push_back(std::move(code));
  }
  return all;
}

std::optional<std::vector<Outline>> CodeMaps::At(const std::vector<uint64_t>& addresses) const {
  std::vector<Outline> found;
  Query next;
  for (const uint64_t address : addresses) {
    if (address >= next.end && !Ask(fd_, address, 0, &(next = {}))) return std::nullopt;
    if (next.end == 0) break;
    const bool is_new = found.empty() || found.back().end != next.end;
    if (is_new && address >= next.start && next.rights & kExecutable)
      found.push_back(OutlineOf(next));
  }
  return found;
}

bool CodeMaps::StillHas(const MappedCode& code) const {
  char name[64], path[PATH_MAX];
  snprintf(name, sizeof name, "/map_files/%" PRIx64 "-%" PRIx64, code.start, code.end);
  const ssize_t length = readlink((folder_ + name).c_str(), path, sizeof path);
  return length > 0 && code.path == std::string_view(path, length) && code.modified_ns != 0 &&
         ModifiedAt(code) == code.modified_ns;
}

}  // namespace unspool
