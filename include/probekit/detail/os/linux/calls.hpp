#pragma once

#include <sys/socket.h>

#include <cerrno>

namespace probekit::detail {

inline constexpr bool has_abstract_sockets = true;

/// Makes sure that `send_some` does not block on a socket from elsewhere. Its flags do that here.
inline void adopt_socket(int /*socket*/) noexcept {}

/// How a connection that has been started is going. Connecting again tells, in one call.
inline int connect_state(int socket, const sockaddr* address, socklen_t size) noexcept {
  return ::connect(socket, address, size) == 0 ? 0 : errno;
}

}  // namespace probekit::detail
