// Single-steps a command for `unspool verify`.
//
// usage: unspool-tracer (all | function) MOST_STEPS COMMAND...
//
// Descriptor 3 is a socket to the engine. This is a program of its own because ptrace is tied to
// one thread, and Node reaps its children itself.
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "channel.h"
#include "request.h"
#include "signals.h"
#include "tracer.h"

namespace unspool {
namespace {

constexpr int kNotStarted = 127;
constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
                          PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;

int Refuse(Channel& channel, Failure failure) {
  channel.Send(Message::kFailed, {static_cast<Word>(failure), static_cast<Word>(errno)});
  channel.Flush();
  return kNotStarted;
}

// Each traced process takes a descriptor.
void AllowMoreFiles() {
  rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

int Trace(const Settings& settings, char** command) {
  Channel channel;
  int gate[2];
  if (pipe2(gate, O_CLOEXEC) != 0) return Refuse(channel, Failure::kTrace);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t pid = fork();
  char byte = 0;
  if (pid == 0) {
    close(gate[1]);
    if (read(gate[0], &byte, 1) != 1) _exit(kNotStarted);
    execvp(command[0], command);
    _exit(Refuse(channel, Failure::kExec));
  }
  if (pid < 0 || !Request(PTRACE_SEIZE, pid, 0, kOptions) || write(gate[1], &byte, 1) != 1) {
    return Refuse(channel, Failure::kTrace);
  }
  AllowMoreFiles();
  CatchSignals();
  Tracer(channel, settings, pid).Run();
  channel.Flush();
  return 0;
}

}  // namespace
}  // namespace unspool

int main(int argc, char** argv) {
  if (argc < 4 || fcntl(unspool::Channel::kDescriptor, F_SETFD, FD_CLOEXEC) != 0) return 2;
  const bool steps_everything = std::string_view(argv[1]) == "all";
  return unspool::Trace({steps_everything, std::strtoull(argv[2], nullptr, 10)}, argv + 3);
}
