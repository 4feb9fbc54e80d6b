#pragma once

#include <napi.h>

#include <string>
#include <system_error>

namespace unspool {

// Errors take the shape of Node's own system errors: a negative errno, and the call's name.
template <typename Action>
void ReportingErrno(Napi::Env env, Action action) {
  try {
    action();
  } catch (const std::system_error& failure) {
    const std::string message = failure.what();
    Napi::Error error = Napi::Error::New(env, message);
    error.Set("errno", Napi::Number::New(env, -failure.code().value()));
    error.Set("syscall", message.substr(0, message.find(':')));
    throw error;
  }
}

}  // namespace unspool
