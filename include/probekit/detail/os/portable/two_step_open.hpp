#pragma once

// macOS marks a descriptor as not inherited only after opening it. Our own children get none even
// so, since each closes all but the standard three.

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include <probekit/detail/os/portable/calls.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

inline int take_uninherited(int number, Descriptor& owner) noexcept {
  if (const int error = take_descriptor(number, owner)) return error;
  ::fcntl(number, F_SETFD, FD_CLOEXEC);
  return 0;
}

inline int take_socket(int number, Descriptor& socket) noexcept {
  const int error = take_uninherited(number, socket);
  if (error == 0) adopt_socket(number);
  return error;
}

inline int open_socket(int family, int type, Descriptor& socket) noexcept {
  return take_socket(::socket(family, type, 0), socket);
}

inline int accept_socket(int listener, Descriptor& client) noexcept {
  return take_socket(::accept(listener, nullptr, nullptr), client);
}

inline int open_socket_pair(Descriptor& one, Descriptor& other) noexcept {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return errno;
  take_uninherited(ends[0], one);
  take_uninherited(ends[1], other);
  return 0;
}

inline int open_pipe(Descriptor& read_end, Descriptor& write_end) noexcept {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) return errno;
  take_uninherited(ends[0], read_end);
  take_uninherited(ends[1], write_end);
  return avoid_standard_descriptors(read_end, write_end);
}

}  // namespace probekit::detail
