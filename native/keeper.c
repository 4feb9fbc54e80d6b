// Stands above a launched command, so that all that it starts can be found: a process whose parent
// ends becomes our child, however it has detached itself. We last until the last of them ends.
//
// usage: unspool-keeper collect|pass PROGRAM ARGUMENT...
//
// Descriptor 3 is the gate's. Descriptor 4 is a socket to the recorder, on which we send messages.
// With `collect`, the command's output goes there too, and nowhere once the recorder has gone, so
// that a command that is left running never meets a broken pipe.
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kGate = 3, kRecorder = 4, kNotStarted = 127 };

// Each message is two 32-bit words: its kind, and a pid, a wait status or the count of bytes that
// follow. Those of kReaped are the user and system microseconds of all that we have waited for.
enum Kind { kStarted, kEnded, kOutput, kOutputAfterGap, kReaped };

// Only the end of a flood is sent, so that the recorder's speed never holds the command up.
enum { kKeptBytes = 64 << 10, kSendIntervalMs = 100 };

static char unsent[2 * kKeptBytes];
static size_t unsent_size;
static int has_gap;

static void Send(enum Kind kind, uint32_t value) {
  const uint32_t message[] = {kind, value};
  send(kRecorder, message, sizeof message, MSG_NOSIGNAL);
}

static void SendOutput(void) {
  if (unsent_size == 0) return;
  Send(has_gap ? kOutputAfterGap : kOutput, (uint32_t)unsent_size);
  send(kRecorder, unsent, unsent_size, MSG_NOSIGNAL);
  unsent_size = 0;
  has_gap = 0;
}

static void SendReaped(void) {
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  const uint64_t times[] = {usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec,
                            usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec};
  Send(kReaped, sizeof times);
  send(kRecorder, times, sizeof times, MSG_NOSIGNAL);
}

static ssize_t Collect(int output) {
  if (unsent_size == sizeof unsent) {
    memcpy(unsent, unsent + kKeptBytes, kKeptBytes);
    unsent_size = kKeptBytes;
    has_gap = 1;
  }
  const ssize_t count = read(output, unsent + unsent_size, sizeof unsent - unsent_size);
  if (count > 0) unsent_size += (size_t)count;
  return count;
}

// Returns whether any child is left.
static int Reap(pid_t command, int output) {
  int status, command_status = -1;
  pid_t ended;
  while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended != command) continue;
    // Its last words are in the pipe, which two reads empty. Others may write on for ever.
    for (int reads = 0; reads < 2; reads++) Collect(output);
    SendOutput();
    command_status = status;
  }
  // We may be gone before the recorder next looks in /proc.
  if (command_status >= 0 || ended < 0) SendReaped();
  if (command_status >= 0) Send(kEnded, (uint32_t)command_status);
  return ended == 0;
}

static int64_t NowMs(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void Watch(pid_t command, int child_signals, int output) {
  struct pollfd watched[] = {{child_signals, POLLIN, 0}, {output, POLLIN, 0}};
  for (int64_t sent_at = 0;;) {
    poll(watched, 2, unsent_size > 0 ? kSendIntervalMs : -1);
    if (watched[1].revents && Collect(output) == 0) watched[1].fd = -1;
    struct signalfd_siginfo unused;
    if (read(child_signals, &unused, sizeof unused) > 0 && !Reap(command, output)) return;
    if (NowMs() - sent_at < kSendIntervalMs) continue;
    SendOutput();
    sent_at = NowMs();
  }
}

int main(int argc, char** argv) {
  int output[] = {-1, -1};
  if (argc < 3 || fcntl(kRecorder, F_SETFD, FD_CLOEXEC) != 0) return kNotStarted;
  if (strcmp(argv[1], "collect") == 0 && pipe2(output, O_CLOEXEC) != 0) return kNotStarted;
  // A terminal's Ctrl-C is for the command, whose end we must live to report.
  sigset_t children, blocked, original;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  blocked = children;
  const int endings[] = {SIGINT, SIGQUIT, SIGHUP, SIGTERM};
  for (size_t at = 0; at < sizeof endings / sizeof *endings; at++) sigaddset(&blocked, endings[at]);
  sigprocmask(SIG_BLOCK, &blocked, &original);
  const int child_signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
  if (child_signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return kNotStarted;

  const pid_t command = fork();
  if (command < 0) return kNotStarted;
  if (command == 0) {
    sigprocmask(SIG_SETMASK, &original, NULL);
    if (output[1] >= 0 && (dup2(output[1], 1) < 0 || dup2(output[1], 2) < 0)) _exit(kNotStarted);
    execv(argv[2], argv + 2);
    _exit(kNotStarted);
  }
  // Whoever reads the command's output must see its end while we still wait for a daemon.
  for (int descriptor = 0; descriptor <= kGate; descriptor++) close(descriptor);
  close(output[1]);
  fcntl(output[0], F_SETFL, O_NONBLOCK);
  Send(kStarted, (uint32_t)command);
  Watch(command, child_signals, output[0]);
  SendOutput();
  return 0;
}
