#pragma once

// Every call that Linux has and POSIX lacks. Those that return an int give 0 or an errno.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

/// Keeps a write to a closed connection from raising SIGPIPE.
inline constexpr int quiet_send_flags = MSG_NOSIGNAL | MSG_DONTWAIT;

inline int take_descriptor(int number, Descriptor& owner) noexcept {
  if (number < 0) return errno;
  owner.reset(number);
  return 0;
}

/// A non-blocking socket that no child inherits.
inline int open_socket(int family, int type, Descriptor& socket) noexcept {
  return take_descriptor(::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), socket);
}

/// The next client of a listening socket: non-blocking, and no child inherits it.
inline int accept_socket(int listener, Descriptor& client) noexcept {
  return take_descriptor(::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC),
                         client);
}

inline int open_socket_pair(Descriptor& one, Descriptor& other) noexcept {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return errno;
  one.reset(ends[0]);
  other.reset(ends[1]);
  return 0;
}

/// Moves both above 0 to 2, which a host program may have closed, and which a child's redirections
/// would then overwrite.
inline int avoid_standard_descriptors(Descriptor& one, Descriptor& other) noexcept {
  for (Descriptor* end : {&one, &other}) {
    if (end->get() > STDERR_FILENO) continue;
    const int error =
        take_descriptor(::fcntl(end->get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), *end);
    if (error != 0) return error;
  }
  return 0;
}

/// A pipe that no child inherits by accident.
inline int open_pipe(Descriptor& read_end, Descriptor& write_end) noexcept {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
  read_end.reset(ends[0]);
  write_end.reset(ends[1]);
  return avoid_standard_descriptors(read_end, write_end);
}

/// Fails if the descriptors that an `io_context` needs for itself cannot be had.
inline int spare_descriptors_error() noexcept {
  std::array<Descriptor, 4> spare;
  const int error = open_pipe(spare[0], spare[1]);
  return error != 0 ? error : open_pipe(spare[2], spare[3]);
}

/// A descriptor that becomes readable when the process exits.
inline int open_process(pid_t pid, Descriptor& process) noexcept {
  // glibc 2.36 declares pidfd_open without C linkage.
  return take_descriptor(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)), process);
}

}  // namespace probekit::detail
