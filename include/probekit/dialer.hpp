#pragma once

#include <concepts>
#include <functional>
#include <system_error>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/net/dialer_category.hpp>
#include <probekit/detail/os/asio_sockets.hpp>
#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/socket.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A stream socket of any family.
using Socket = asio::generic::stream_protocol::socket;

/// One resolved address: IPv4, IPv6 or a Unix socket's path.
using Endpoint = asio::generic::stream_protocol::endpoint;

/// Told, once, how connecting went. An error counts against the target, unless it is a shortage of
/// descriptors, memory or ports, or comes from `dialer_error`.
using ConnectHandler = std::function<void(AsioErrorCode)>;

/// Marks `cause` as the dialer's own trouble, such as a namespace that it cannot enter. Given to a
/// `ConnectHandler`, it makes the attempt unknown, with the text of `cause` in the message. The
/// reason is `out_of_resources` for a shortage, else `agent_error`. No error stays no error.
inline AsioErrorCode dialer_error(AsioErrorCode cause) {
  if (!cause || detail::DialerCategory::marks(cause)) return cause;
  const std::error_code& standard = cause;
  return std::error_code{standard.value(), detail::DialerCategory::wrapping(standard.category())};
}

/// A way to reach an address: from another network namespace, say, or through a socket pair in a
/// test. `connect` gets a closed socket, must not block, and calls the handler on the socket's
/// executor, inline if it likes. We cancel by closing the socket, which lives as long as the
/// handler does.
template <class D>
concept Dialer =
    requires(D& dialer, Socket& socket, const Endpoint& endpoint, ConnectHandler done) {
      dialer.connect(socket, endpoint, done);
    } && std::copy_constructible<D>;

/// Connects directly.
struct DefaultDialer {
  /// See `Dialer`. A socket that is already open is used as it is, so a wrapper can open it, set
  /// options or bind it first. It is a template only so that it is compiled where it is used.
  template <std::same_as<Socket> S>
  void connect(S& socket, const Endpoint& endpoint, ConnectHandler done) const {
    if (!socket.is_open()) {
      // Asio's own open would let the descriptor leak into the host program's children.
      detail::Descriptor descriptor;
      AsioErrorCode error = detail::errno_code(
          detail::open_socket(endpoint.protocol().family(), SOCK_STREAM, descriptor));
      if (!error) socket.assign(endpoint.protocol(), descriptor.get(), error);
      if (!error) descriptor.release();
      if (error) return done(error);
    }
    detail::prepare_connect(socket.native_handle(), endpoint.data());
    socket.async_connect(endpoint, std::move(done));
  }
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
