#include "demangle.h"

#include <csetjmp>

// What __cxa_demangle is built on. It allocates nothing, so it can be left at any point.
extern "C" int __gcclibcxx_demangle_callback(const char* name,
                                             void (*take)(const char*, size_t, void*), void* data);

namespace unspool {
namespace {

struct Output {
  std::string text;
  size_t most_bytes;
  std::jmp_buf too_long;
};

void Take(const char* piece, size_t length, void* data) {
  auto* output = static_cast<Output*>(data);
  if (output->text.size() + length > output->most_bytes) std::longjmp(output->too_long, 1);
  output->text.append(piece, length);
}

bool Fill(const char* name, Output* output) {
  if (setjmp(output->too_long) != 0) return false;
  return __gcclibcxx_demangle_callback(name, Take, output) == 0;
}

}  // namespace

std::optional<std::string> Demangled(const std::string& name, size_t most_bytes) {
  Output output{{}, most_bytes, {}};
  if (!Fill(name.c_str(), &output)) return std::nullopt;
  return std::move(output.text);
}

}  // namespace unspool
