#pragma once

#include <cstdint>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/descriptor.hpp>
#include <probekit/detail/os/ip_address.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Gives 0 or an errno.
inline int bind_socket(const Descriptor& socket, const SocketAddress& endpoint) noexcept {
  const auto size = static_cast<socklen_t>(endpoint.size());
  return ::bind(socket.get(), endpoint.data(), size) == 0 ? 0 : last_error();
}

/// Binds `socket`, and sets `port` to the one that it got. Gives 0 or an errno.
inline int bind_port(const Descriptor& socket, SocketAddress endpoint,
                     std::uint16_t& port) noexcept {
  auto size = static_cast<socklen_t>(endpoint.size());
  if (const int error = bind_socket(socket, endpoint)) return error;
  if (::getsockname(socket.get(), endpoint.data(), &size) != 0) return last_error();
  port = IpAddress{endpoint.data(), size}.port();
  return 0;
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
