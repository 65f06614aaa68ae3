#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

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

/// A pipe that no child inherits by accident.
inline int open_pipe(Descriptor& read_end, Descriptor& write_end) noexcept {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
  read_end.reset(ends[0]);
  write_end.reset(ends[1]);
  return avoid_standard_descriptors(read_end, write_end);
}

}  // namespace probekit::detail
