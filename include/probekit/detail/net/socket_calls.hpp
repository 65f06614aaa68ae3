#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

#include <probekit/detail/os/linux/calls.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/socket.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/dialer.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Starts a connection or asks how it is going: 0, EINPROGRESS or the cause of its failure.
inline int advance_connect(int socket, const Endpoint& endpoint) noexcept {
  if (::connect(socket, endpoint.data(), static_cast<socklen_t>(endpoint.size())) == 0) return 0;
  switch (errno) {
    case EALREADY:
    case EINTR:
      return EINPROGRESS;
    // The port did accept. Whether we see its reset now or later is chance, not health.
    case ECONNRESET:
    case EPIPE:
    case EISCONN:
      return 0;
    default:
      return errno;
  }
}

/// Dialling a closed local port can pick that very port as the source, and so succeed.
inline bool is_connected_to_itself(int socket, const Endpoint& remote) noexcept {
  if (remote.protocol().family() == AF_UNIX) return false;
  Endpoint local;
  auto size = static_cast<socklen_t>(local.capacity());
  if (::getsockname(socket, local.data(), &size) != 0 || size != remote.size()) return false;
  // The family and the port lead both kinds of address, and nearly always settle it.
  if (std::memcmp(local.data(), remote.data(), offsetof(sockaddr_in, sin_addr)) != 0) return false;
  Endpoint peer;
  return ::getpeername(socket, peer.data(), &size) == 0 &&
         std::memcmp(local.data(), peer.data(), size) == 0;
}

/// EADDRNOTAVAIL means no free port, or no source address at all, as on a host without IPv6.
/// A datagram socket, which sends nothing when it connects, tells which.
inline bool has_source_address(const Endpoint& remote) noexcept {
  Descriptor socket;
  if (const int error = open_socket(remote.protocol().family(), SOCK_DGRAM, socket)) {
    return is_shortage(error);
  }
  const int error = advance_connect(socket.get(), remote);
  return error == 0 || is_shortage(error);
}

/// Whose fault a failed connection is, and why.
inline Result connect_fault(int error, const Endpoint& remote) {
  const bool is_unix = remote.protocol().family() == AF_UNIX;
  if (is_unix && error == EAGAIN) {
    return target_fault(Reason::unreachable, {"connect: the listener's backlog is full"});
  }
  const std::string cause = error_text(error);
  if (is_shortage(error) || error == EADDRINUSE ||
      (error == EADDRNOTAVAIL && has_source_address(remote))) {
    return no_verdict(Reason::out_of_resources, {"connect: ", cause});
  }
  if (error == ECONNREFUSED || (is_unix && error == ENOENT)) {
    return target_fault(Reason::refused, {"connect: ", cause});
  }
  return target_fault(error == ETIMEDOUT ? Reason::timeout : Reason::unreachable,
                      {"connect: ", cause});
}

/// Whose fault a failed read or write is, and why.
inline Result transfer_fault(std::string_view call, int error) {
  const std::string cause = error_text(error);
  if (is_shortage(error)) return no_verdict(Reason::out_of_resources, {call, ": ", cause});
  return target_fault(Reason::connection_lost, {call, ": ", cause});
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
