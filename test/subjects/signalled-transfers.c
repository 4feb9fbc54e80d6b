// Sends over TCP with writev and receives with MSG_WAITALL, going on after any short count, while
// a timer sends signals. Prints how many calls were short, and how many pieces were wrong.
// usage: signalled-transfers ROUNDS SIGNAL_INTERVAL_MICROSECONDS
#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

enum { kBytes = 16 << 20, kPeeked = 50000 };

static char sent[kBytes], room[kBytes];
static int rounds, out;
static _Atomic int shorts;

static void* send_all(void* nothing) {
  for (int round = 0; round < rounds; round++) {
    for (long at = 0; at < kBytes;) {
      const long third = (kBytes - at) / 3;
      const struct iovec pieces[] = {{sent + at, third}, {sent + at + third, kBytes - at - third}};
      const long count = writev(out, pieces, 2);
      if (count <= 0) exit(1);
      shorts += (at += count) < kBytes;
    }
  }
  return nothing;
}

static void ignore(int signal) { (void)signal; }

int main(int argc, char** argv) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  out = socket(AF_INET, SOCK_STREAM, 0);
  if (argc != 3 || bind(listener, (void*)&address, size) != 0 || listen(listener, 1) != 0 ||
      getsockname(listener, (void*)&address, &size) != 0 ||
      connect(out, (void*)&address, size) != 0)
    return 2;
  const int in = accept(listener, NULL, NULL);
  for (int at = 0; at < kBytes; at++) sent[at] = at * 2654435761u >> 24;
  rounds = atoi(argv[1]);
  signal(SIGALRM, ignore);
  const struct timeval interval = {0, atoi(argv[2])};
  setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, send_all, NULL);
  // Leaves the signals to the sender.
  sigset_t alarms;
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarms, NULL);
  int wrong = 0;
  for (int round = 0; round < rounds; round++) {
    shorts += recv(in, room, kPeeked, MSG_WAITALL | MSG_PEEK) != kPeeked;
    for (long at = 0; at < kBytes;) {
      const long count = recv(in, room + at, kBytes - at, MSG_WAITALL);
      if (count <= 0) return 1;
      shorts += (at += count) < kBytes;
    }
    wrong += memcmp(room, sent, kBytes) != 0;
    memset(room, 0, kBytes);
  }
  pthread_join(thread, NULL);
  printf("{\"shorts\":%d,\"wrong\":%d}\n", shorts, wrong);
}
