#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace probekit::detail {

inline constexpr bool has_abstract_sockets = false;

/// macOS blocks in `send` despite `MSG_DONTWAIT`.
inline void adopt_socket(int socket) noexcept { ::fcntl(socket, F_SETFL, O_NONBLOCK); }

/// A second `connect` would lose the cause of a failure on the BSDs.
inline int connect_state(int socket, const sockaddr* /*address*/, socklen_t /*size*/) noexcept {
  pollfd state{.fd = socket, .events = POLLOUT, .revents = 0};
  if (::poll(&state, 1, 0) <= 0) return EINPROGRESS;
  int error = 0;
  socklen_t size = sizeof error;
  return ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

}  // namespace probekit::detail
