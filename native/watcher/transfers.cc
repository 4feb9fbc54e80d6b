#include "transfers.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include <climits>
#include <cstring>
#include <string>
#include <string_view>

namespace unspool {
namespace {

using Plan = std::deque<Step>;

// No call transfers more, so a count that has reached it was not cut.
constexpr uint64_t kMostBytes = 0x7ffff000;

class Descriptor {
 public:
  Descriptor(const CutCall& call, int argument)
      : path_("/proc/" + std::to_string(call.tid) + "/fd/" +
              std::to_string(static_cast<int>(call.arguments[argument]))) {
    if (stat(path_.c_str(), &file_) != 0) file_ = {};
  }

  bool is_pipe() const { return S_ISFIFO(file_.st_mode); }
  bool is_file() const { return S_ISREG(file_.st_mode) || S_ISBLK(file_.st_mode); }
  bool takes_all() const { return is_pipe() || S_ISSOCK(file_.st_mode) || S_ISCHR(file_.st_mode); }

  // /dev/zero, /dev/full, /dev/random and /dev/urandom.
  bool gives_all() const {
    const unsigned kind = minor(file_.st_rdev);
    return S_ISCHR(file_.st_mode) && major(file_.st_rdev) == 1 &&
           (kind == 5 || (kind >= 7 && kind <= 9));
  }

  // Of any other socket, a further read would take the next message.
  bool is_stream() const {
    char text[32] = {};
    getxattr(path_.c_str(), "system.sockprotoname", text, sizeof text - 1);
    const std::string_view name = text;
    return name == "UNIX-STREAM" || name.substr(0, 3) == "TCP" || name.substr(0, 5) == "MPTCP";
  }

 private:
  const std::string path_;
  struct stat file_;
};

template <typename T>
bool Read(const CutCall& call, uint64_t address, T* into, size_t count = 1) {
  const iovec local{into, count * sizeof(T)},
      remote{reinterpret_cast<void*>(address), local.iov_len};
  return process_vm_readv(call.tid, &local, 1, &remote, 1, 0) ==
         static_cast<ssize_t>(local.iov_len);
}

// The `count` pieces of memory that are listed at `address`.
struct Vector {
  uint64_t address, count;
};

struct Piece {
  uint64_t address, length;
};

Vector VectorOf(const msghdr& message) {
  return {reinterpret_cast<uint64_t>(message.msg_iov), message.msg_iovlen};
}

std::vector<Piece> ReadPieces(const CutCall& call, Vector vector) {
  std::vector<Piece> pieces(vector.count <= IOV_MAX ? vector.count : 0);
  if (!Read(call, vector.address, pieces.data(), pieces.size())) pieces.clear();
  return pieces;
}

uint64_t LengthOf(const std::vector<Piece>& pieces, size_t first = 0) {
  uint64_t length = 0;
  for (size_t at = first; at < pieces.size(); at++) length += pieces[at].length;
  return length;
}

// For a call that keeps its own place, and needs only the count of what is left.
Plan RestOfCount(CutCall call, int count) {
  if (call.done >= call.arguments[count]) return {};
  call.arguments[count] -= call.done;
  return {{call.arguments, call.arguments[count]}};
}

Plan RestOfBuffer(CutCall call, int buffer) {
  call.arguments[buffer] += call.done;
  return RestOfCount(call, buffer + 1);
}

// Other threads may share the program's list, so the piece that was cut gets a list of its own.
// `ask` makes the step for a list.
template <typename Ask>
Plan RestOfPieces(const CutCall& call, Vector vector, Ask ask) {
  const std::vector<Piece> pieces = ReadPieces(call, vector);
  size_t cut = 0;
  uint64_t within = call.done;
  while (cut < pieces.size() && within >= pieces[cut].length) within -= pieces[cut++].length;
  if (cut == pieces.size()) return {};
  const Piece end{pieces[cut].address + within, pieces[cut].length - within};
  const auto step = [&](Vector list, uint64_t length) {
    return ask(list, Step{call.arguments, length, {end.address, end.length}});
  };
  Plan plan{step({call.scratch, 1}, end.length)};
  const Vector later{vector.address + (cut + 1) * sizeof(Piece), pieces.size() - cut - 1};
  if (const uint64_t length = LengthOf(pieces, cut + 1)) plan.push_back(step(later, length));
  return plan;
}

Plan RestOfVector(const CutCall& call) {
  return RestOfPieces(call, {call.arguments[1], call.arguments[2]}, [](Vector list, Step step) {
    step.arguments[1] = list.address;
    step.arguments[2] = list.count;
    return step;
  });
}

// Its address and ancillary data went with the first part.
Plan RestOfMessage(const CutCall& call, const msghdr& message) {
  static_assert(sizeof(Piece) + sizeof(msghdr) == kScratchWords * sizeof(uint64_t));
  return RestOfPieces(call, VectorOf(message), [&](Vector list, Step step) {
    msghdr bare = {};
    bare.msg_iov = reinterpret_cast<iovec*>(list.address);
    bare.msg_iovlen = list.count;
    step.words.resize(kScratchWords);
    std::memcpy(&step.words[2], &bare, sizeof bare);
    step.arguments[1] = call.scratch + sizeof(Piece);
    return step;
  });
}

Plan RestOfSend(CutCall call) {
  const bool is_message = call.number == SYS_sendmsg;
  uint64_t& flags = call.arguments[is_message ? 2 : 3];
  // The program counts its sends without a copy, and the first part has made the connection.
  flags = (flags & ~(MSG_ZEROCOPY | MSG_FASTOPEN)) | MSG_NOSIGNAL;
  if (!is_message) return RestOfBuffer(call, 1);
  msghdr message;
  return Read(call, call.arguments[1], &message) ? RestOfMessage(call, message) : Plan{};
}

Plan RestOfReceive(const CutCall& call) {
  const bool is_message = call.number == SYS_recvmsg;
  const uint64_t flags = call.arguments[is_message ? 2 : 3];
  const bool waits = (flags & (MSG_WAITALL | MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE)) == MSG_WAITALL;
  if (!waits || !Descriptor(call, 0).is_stream()) return {};
  msghdr message = {};
  // The size of its room for ancillary data is overwritten, and without room descriptors are lost.
  if (is_message && (!Read(call, call.arguments[1], &message) || message.msg_control)) return {};
  const Plan rest = is_message ? RestOfMessage(call, message) : RestOfBuffer(call, 1);
  return flags & MSG_PEEK && !rest.empty() ? Plan{{call.arguments, 0, {}, true}} : rest;
}

Plan RestOfBatch(CutCall call) {
  call.arguments[1] += call.done * sizeof(mmsghdr);
  call.arguments[2] = static_cast<unsigned>(call.arguments[2]);
  if (call.number == SYS_recvmmsg) {
    timespec left{1, 0};
    if (call.arguments[4] != 0 && !Read(call, call.arguments[4], &left)) return {};
    const bool waits = !(call.arguments[3] & (MSG_WAITFORONE | MSG_DONTWAIT));
    return waits && (left.tv_sec > 0 || left.tv_nsec > 0) ? RestOfCount(call, 2) : Plan{};
  }
  // On a stream the last message may have gone in part, and the next must not follow that.
  mmsghdr last;
  const bool is_whole = Read(call, call.arguments[1] - sizeof last, &last) &&
                        last.msg_len == LengthOf(ReadPieces(call, VectorOf(last.msg_hdr)));
  return is_whole ? RestOfCount(call, 2) : Plan{};
}

}  // namespace

std::deque<Step> PlanRest(const CutCall& call) {
  if (call.done >= kMostBytes) return {};
  // Most calls were not cut, so the descriptor is looked at last.
  const auto when = [&](const Plan& plan, bool (Descriptor::*holds)() const) {
    return !plan.empty() && (Descriptor(call, 0).*holds)() ? plan : Plan{};
  };
  switch (call.number) {
    case SYS_getrandom:
      return RestOfBuffer(call, 0);
    case SYS_read:
    case SYS_pread64:
      return when(RestOfBuffer(call, 1), &Descriptor::gives_all);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
      return when(RestOfVector(call), &Descriptor::gives_all);
    case SYS_write:
      return when(RestOfBuffer(call, 1), &Descriptor::takes_all);
    case SYS_writev:
    case SYS_pwritev2:
      return when(RestOfVector(call), &Descriptor::takes_all);
    case SYS_sendto:
    case SYS_sendmsg:
      return RestOfSend(call);
    case SYS_recvfrom:
    case SYS_recvmsg:
      return RestOfReceive(call);
    case SYS_sendmmsg:
    case SYS_recvmmsg:
      return RestOfBatch(call);
    case SYS_copy_file_range:
      return RestOfCount(call, 4);
    // Into a pipe these two move only what fits, and to wait for room might be to wait for ever.
    case SYS_sendfile:
      return Descriptor(call, 1).is_file() && !Descriptor(call, 0).is_pipe() ? RestOfCount(call, 3)
                                                                             : Plan{};
    case SYS_splice: {
      // Nor does it wait for a pipe to fill again.
      CutCall draining = call;
      draining.arguments[5] |= SPLICE_F_NONBLOCK;
      return Descriptor(call, 2).is_pipe() ? Plan{} : RestOfCount(draining, 4);
    }
    default:
      return {};
  }
}

}  // namespace unspool
