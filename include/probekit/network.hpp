#pragma once

#include <concepts>
#include <string>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/net/network_plan.hpp>
#include <probekit/dialer.hpp>
#include <probekit/prober.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/strategy.hpp>
#include <probekit/substitution.hpp>
#include <probekit/target.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// What gives each attempt its `Conversation`. It is one of:
/// - a conversation, which is copied for each attempt;
/// - a function that returns a new one, and outlives it;
/// - settings with a member `prepare(const Setup&, NetworkDestination&) const`, which is called
///   once and returns an `Expected<T, Result>`. `T` is one of the first two, and an error is what
///   every attempt reports. It may change the destination's host, port and TLS.
///
/// Any of them may have a member `int default_port() const`, for a `Network` that gives none.
template <class P>
concept NetworkProtocol = detail::ConversationSource<P> || detail::PreparesConversations<P>;

/// A strategy that speaks a protocol of your own. It supplies all but the protocol: names and named
/// ports, `$(VAR)`, racing addresses, Unix sockets, TLS, the deadline, timings, and whose fault an
/// error is. `TcpSocket`, `HttpGet` and `Grpc` are made in the same way.
template <NetworkProtocol P, Dialer D = DefaultDialer>
struct Network {
  /// How to connect.
  D dialer{};
  /// A name or an IP address; `$(VAR)` is expanded. Default: the target's address.
  std::string host{};
  /// The port. Default: the protocol's `default_port`; without one, only a Unix socket needs none.
  Port port{};
  /// What to say, and how to judge the answer.
  P protocol{};
  /// Make a TLS handshake first. Default: clear text.
  TlsSlot tls{};
  /// A Unix socket, an IP family, keeping the connection, or closing by reset.
  SocketOptions socket{};

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    return detail::prepare_network(setup, detail::route_settings(*this), protocol);
  }
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
