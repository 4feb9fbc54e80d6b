// A process's code as the recorder has it: each mapping lasts until another takes its place.
#pragma once

#include <map>
#include <memory>

#include "code_maps.h"
#include "held_file.h"
#include "outbox.h"
#include "thread.h"

namespace unspool {

class KnownCode {
 public:
  void Clear() { by_start_.clear(); }
  // Takes in all that is mapped, and returns whether any is new. With no outbox, it only takes
  // note.
  bool TakeAll(const CodeMaps& maps, const Thread& thread, uint64_t now, Outbox* outbox);
  // The quick test of `Has`, which may fail where that would pass.
  bool SurelyHas(const Outline& outline) const;
  // Lets the quick test pass from now on, for as long as the file stays as it is.
  void Hold(const MappedCode& code, const CodeMaps& maps);
  // Whether the recorder has been told of just this mapping.
  bool Has(const MappedCode& code) const;
  void Tell(const MappedCode& code, const Thread& thread, uint64_t now, Outbox* outbox);
  // The files' mappings that hold any of these addresses, which must rise.
  std::vector<MappedCode> FilesAt(const std::vector<uint64_t>& addresses) const;

 private:
  struct Entry {
    MappedCode code;
    // Otherwise the recorder has read the mappings itself, at another instant than we did.
    bool is_told;
    std::shared_ptr<HeldFile> held;
  };

  const Entry* Find(const Outline& outline) const;
  std::vector<MappedCode> List(const CodeMaps& maps) const;
  void Put(const MappedCode& code, bool is_told);

  std::map<uint64_t, Entry> by_start_;
};

}  // namespace unspool
