#pragma once

#include <sys/ptrace.h>
#include <sys/types.h>

#include <cstdint>
#include <type_traits>

namespace unspool {

template <typename T>
uintptr_t AsArgument(T value) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<uintptr_t>(value);
  else
    return static_cast<uintptr_t>(value);
}

// ptrace is variadic and reads whole words, of which an int fills only half. True on success.
template <typename Address = int, typename Data = int>
bool Request(int request, pid_t tid, Address address = 0, Data data = 0) {
  return ptrace(static_cast<__ptrace_request>(request), tid, AsArgument(address),
                AsArgument(data)) == 0;
}

}  // namespace unspool
