#pragma once

#include <optional>
#include <string>

namespace unspool {

// A mangled name can refer to its own parts, so 230 bytes can stand for 140 MB.
std::optional<std::string> Demangled(const std::string& name, size_t most_bytes);

}  // namespace unspool
