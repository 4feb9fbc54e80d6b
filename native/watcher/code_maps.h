// What the kernel says is mapped as code in a process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace unspool {

// What is quick to learn of a mapping.
struct Outline {
  uint64_t start = 0, end = 0, offset = 0, inode = 0;

  bool is_file() const { return inode != 0; }
  bool Fits(const Outline& other) const;
};

struct MappedCode : Outline {
  std::string path;
  // A rebuilt library may have the path and the inode of the old one. These tell them apart.
  std::string build_id;
  uint64_t modified_ns = 0;

  bool operator==(const MappedCode& other) const;
};

// It goes on showing the memory from before an exec.
class CodeMaps {
 public:
  explicit CodeMaps(pid_t tid);
  CodeMaps(const CodeMaps&) = delete;
  ~CodeMaps();

  // These two give no answer before Linux 6.11. This is the code that holds any of the addresses,
  // which must rise.
  std::optional<std::vector<Outline>> At(const std::vector<uint64_t>& addresses) const;
  std::optional<std::vector<Outline>> All() const;
  // It takes ten times as long as an outline. None if the mapping has gone.
  std::optional<MappedCode> Describe(const Outline& outline) const;

  // These two are for older kernels. This gives all code, or none if the process has gone.
  std::vector<MappedCode> ReadText() const;
  // False if this file's mapping has changed, or if that cannot be told.
  bool StillHas(const MappedCode& code) const;

  std::string PlaceOf(const MappedCode& code) const { return folder_ + "/root" + code.path; }
  bool may_be_kept() const;

 private:
  uint64_t ModifiedAt(const MappedCode& code) const;

  const std::string folder_;
  const int fd_;
};

}  // namespace unspool
