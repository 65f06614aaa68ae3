#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string_view>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/descriptor.hpp>
#include <probekit/detail/os/ip_address.hpp>
#include <probekit/detail/os/socket.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

inline bool is_unix_socket(const SocketAddress& endpoint) noexcept {
  return endpoint.protocol().family() == AF_UNIX;
}

/// False if the path is too long for a socket address.
inline bool set_unix_path(SocketAddress& endpoint, std::string_view path) {
  sockaddr_un address{};
  if (path.size() >= sizeof address.sun_path) return false;
  address.sun_family = AF_UNIX;
  std::copy(path.begin(), path.end(), std::begin(address.sun_path));
  const bool is_abstract = path.starts_with('@');
  if (is_abstract) address.sun_path[0] = '\0';
  endpoint = {&address, offsetof(sockaddr_un, sun_path) + path.size() + (is_abstract ? 0 : 1)};
  return true;
}

/// From what the system says of a connection: 0, EINPROGRESS or the cause of its failure.
constexpr int connect_outcome(int error) noexcept {
  switch (error) {
    case EALREADY:
    case EINTR:
      return EINPROGRESS;
    // The port did accept. Whether we see its reset now or later is chance, not health.
    case ECONNRESET:
    case EPIPE:
    case EISCONN:
      return 0;
    default:
      return error;
  }
}

inline int start_connect(NativeSocket socket, const SocketAddress& endpoint) noexcept {
  const auto size = static_cast<socklen_t>(endpoint.size());
  return connect_outcome(begin_connect(socket, endpoint.data(), size));
}

/// Asks how a connection is going, after `start_connect` gave EINPROGRESS.
inline int advance_connect(NativeSocket socket, const SocketAddress& endpoint) noexcept {
  const auto size = static_cast<socklen_t>(endpoint.size());
  return connect_outcome(connect_state(socket, endpoint.data(), size));
}

/// Dialling a closed local port can pick that very port as the source, and so succeed.
inline bool is_connected_to_itself(NativeSocket socket, const SocketAddress& remote) noexcept {
  if (is_unix_socket(remote)) return false;
  SocketAddress local;
  auto size = static_cast<socklen_t>(local.capacity());
  if (::getsockname(socket, local.data(), &size) != 0 || std::cmp_not_equal(size, remote.size()))
    return false;
  // The port nearly always settles it.
  if (IpAddress{local.data(), size}.port() != IpAddress{remote.data(), size}.port()) return false;
  SocketAddress peer;
  return ::getpeername(socket, peer.data(), &size) == 0 &&
         std::memcmp(local.data(), peer.data(), size) == 0;
}

/// EADDRNOTAVAIL means no free port, or no source address at all, as on a host without IPv6.
/// A datagram socket, which sends nothing when it connects, tells which.
inline bool has_source_address(const SocketAddress& remote) noexcept {
  Descriptor socket;
  if (const int error = open_socket(remote.protocol().family(), SOCK_DGRAM, socket)) {
    return is_shortage(error);
  }
  const int error = start_connect(socket.get(), remote);
  return error == 0 || is_shortage(error);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
