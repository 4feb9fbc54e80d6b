#include "signals.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include <fstream>
#include <string>

#include "request.h"

namespace unspool {
namespace {

constexpr timeval kTick = {0, 100'000};

volatile sig_atomic_t has_ticked = false, is_asked_to_end = false;

void OnSignal(int signal) { (signal == SIGALRM ? has_ticked : is_asked_to_end) = true; }

}  // namespace

void CatchSignals() {
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  for (const int signal : {SIGALRM, SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const itimerval timer = {kTick, kTick};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

bool IsAskedToEnd() { return is_asked_to_end; }

bool TakeTick() {
  if (!has_ticked) return false;
  has_ticked = false;
  return true;
}

bool HasHandler(pid_t tid, int signal) {
  std::ifstream status("/proc/" + std::to_string(tid) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.rfind("SigCgt:", 0) == 0) return std::stoull(line.substr(7), 0, 16) & BitOf(signal);
  }
  return false;
}

void UnblockTrap(pid_t tid) {
  uint64_t mask = 0;
  if (!Request(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) || !(mask & BitOf(SIGTRAP))) return;
  mask &= ~BitOf(SIGTRAP);
  Request(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

}  // namespace unspool
