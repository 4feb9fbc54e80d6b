// Makes large transfers in every way, and prints which were short or left wrong bytes. Some calls
// are short by right: it prints those that were made longer, and hangs if one is made to wait.
// usage: large-transfers ROUNDS
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "subject.h"

enum { kBytes = 4 << 20, kPipeBytes = 1 << 20, kMessages = 1024, kPiece = kBytes / kMessages };
enum { kPipe, kStream, kDatagrams, kInStream, kInDatagrams, kWays };

static char sent[kBytes], room[kBytes];
static int ends[kWays][2], zeros, noise, file, copy, relay[2], packets[2];
static _Atomic int wrong;
static char faults[4096];

#define EXPECT(count, call, ...) expect(#call, call(__VA_ARGS__) == (count))

static void expect(const char* name, int holds) {
  char word[32];
  sprintf(word, "<%s>", name);
  if (!holds && !strstr(faults, word)) strcat(faults, word);
}

static void* drain(void* way) {
  char piece[8192];
  for (long at = 0, count;
       (count = read(ends[(long)way][0], piece, sizeof piece - at % sizeof piece)) > 0; at += count)
    wrong += memcmp(piece, sent + at % kBytes, count) != 0;
  return NULL;
}

static void* fill(void* way) {
  for (long at = 0; send(ends[(long)way][1], sent + at % kBytes, kPiece, MSG_NOSIGNAL) > 0;)
    at += kPiece;
  return NULL;
}

// Uneven pieces, one of them empty.
static struct msghdr* message_of(char* bytes) {
  static struct iovec pieces[4];
  static struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 4};
  const size_t starts[] = {0, kBytes / 3, kBytes / 3, kBytes - 70001, kBytes};
  for (int at = 0; at < 4; at++)
    pieces[at] = (struct iovec){bytes + starts[at], starts[at + 1] - starts[at]};
  return &message;
}

static struct mmsghdr* batch_of(char* bytes) {
  static struct iovec pieces[kMessages];
  static struct mmsghdr batch[kMessages];
  for (int at = 0; at < kMessages; at++) {
    pieces[at] = (struct iovec){bytes + at * kPiece, kPiece};
    batch[at].msg_hdr = (struct msghdr){.msg_iov = &pieces[at], .msg_iovlen = 1};
  }
  return batch;
}

static void check_room(int is_zero) {
  wrong += is_zero ? memchr(room, 1, kBytes) != NULL : memcmp(room, sent, kBytes) != 0;
  memset(room, 1, kBytes);
}

FRAME void transfer(void) {
  EXPECT(kBytes, read, zeros, room, kBytes);
  check_room(1);
  EXPECT(kBytes, readv, zeros, message_of(room)->msg_iov, 4);
  check_room(1);
  EXPECT(kBytes, read, noise, room, kBytes);
  EXPECT(kBytes, getrandom, room, kBytes, 0);
  EXPECT(kBytes, recv, ends[kInStream][0], room, kBytes, MSG_WAITALL);
  check_room(0);
  EXPECT(kBytes, recvmsg, ends[kInStream][0], message_of(room), MSG_WAITALL);
  check_room(0);
  EXPECT(kMessages, recvmmsg, ends[kInDatagrams][0], batch_of(room), kMessages, 0, NULL);
  check_room(0);

  EXPECT(kBytes, write, ends[kPipe][1], sent, kBytes);
  EXPECT(kBytes, writev, ends[kPipe][1], message_of(sent)->msg_iov, 4);
  EXPECT(kBytes, send, ends[kStream][1], sent, kBytes, 0);
  EXPECT(kBytes, sendmsg, ends[kStream][1], message_of(sent), 0);
  EXPECT(kMessages, sendmmsg, ends[kDatagrams][1], batch_of(sent), kMessages, 0);
  EXPECT(kBytes, sendfile, ends[kStream][1], file, &(off_t){0}, kBytes);
  EXPECT(kBytes, copy_file_range, file, &(off_t){0}, copy, &(off_t){0}, kBytes, 0);
  for (off_t at = 0; at < kBytes;) {
    // Each is asked for more than the pipe holds.
    EXPECT(kPipeBytes, sendfile, relay[1], file, &at, kBytes);
    EXPECT(kPipeBytes, splice, relay[0], NULL, ends[kStream][1], NULL, kBytes, 0);
  }
  for (int turn = 0; turn < 100; turn++) {
    for (int each = 0; each < 2; each++) EXPECT(50000, send, packets[1], sent, 50000, 0);
    for (int each = 0; each < 2; each++) EXPECT(50000, recv, packets[0], room, kBytes, MSG_WAITALL);
  }
}

int main(int argc, char** argv) {
  if (argc != 2 || pipe(ends[kPipe]) != 0 || pipe(relay) != 0) return 2;
  if (fcntl(relay[1], F_SETPIPE_SZ, kPipeBytes) != kPipeBytes) return 2;
  socketpair(AF_UNIX, SOCK_SEQPACKET, 0, packets);
  for (int at = 0; at < kBytes; at++) sent[at] = rand();
  zeros = open("/dev/zero", O_RDONLY);
  noise = open("/dev/urandom", O_RDONLY);
  file = memfd_create("file", 0);
  copy = memfd_create("copy", 0);
  if (write(file, sent, kBytes) != kBytes) return 2;
  pthread_t threads[kWays];
  for (long way = 0; way < kWays; way++) {
    const int type = way == kDatagrams || way == kInDatagrams ? SOCK_SEQPACKET : SOCK_STREAM;
    if (way != kPipe) socketpair(AF_UNIX, type, 0, ends[way]);
    pthread_create(&threads[way], NULL, way < kInStream ? drain : fill, (void*)way);
  }
  alarm(60);
  memset(room, 1, kBytes);
  for (int round = 0; round < atoi(argv[1]); round++) transfer();
  for (int way = 0; way < kWays; way++) {
    close(ends[way][way < kInStream]);
    pthread_join(threads[way], NULL);
  }
  printf("{\"faults\":\"%s\",\"wrong\":%d}\n", faults, wrong);
}
