#pragma once

#include <string>

#include <probekit/detail/net/route.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/dialer.hpp>
#include <probekit/match.hpp>
#include <probekit/prober.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck prepare_tcp(const Setup& setup, const RouteSettings& settings,
                                        const std::string& send, const Match& expect);

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe that passes if a connection can be made, and, if asked, the right reply comes.
template <Dialer D = DefaultDialer>
struct BasicTcpSocket {
  /// How to connect.
  D dialer{};
  /// A name or an IP address; `$(VAR)` is expanded. Default: the target's address.
  std::string host{};
  /// The port. Only a Unix socket needs none.
  Port port{};
  /// Bytes to send once connected; `$(VAR)` is expanded. Default: none.
  std::string send{};
  /// Pass only once the reply so far matches, within its first `max_output_size` bytes.
  /// A negation can pass only once the server has closed. Default: wait for no reply.
  Match expect{};
  /// Make a TLS handshake first. Default: clear text.
  TlsSlot tls{};
  /// A Unix socket, an IP family, or closing by reset.
  SocketOptions socket{};

  /// Connecting changes nothing in the target; see `as_hook`.
  static constexpr Role role = Role::probe;

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    return detail::prepare_tcp(setup, detail::route_settings(*this), send, expect);
  }
};

/// The TCP probe that connects directly.
using TcpSocket = BasicTcpSocket<>;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/tcp/tcp_socket.ipp>
#endif
