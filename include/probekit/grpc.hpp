#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/net/route.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/dialer.hpp>
#include <probekit/header.hpp>
#include <probekit/prober.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>
#include <probekit/tls.hpp>

namespace probekit::detail::grpc::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck prepare(const Setup& setup, RouteSettings route,
                                    std::string_view service, const std::vector<Header>& metadata,
                                    bool watch);

}  // namespace probekit::detail::grpc::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe that calls `grpc.health.v1.Health/Check`, and passes if the answer is SERVING. Like the
/// kubelet it dials until the deadline, so a refused port takes the whole timeout. `Result::code`
/// is the call's gRPC status code.
template <Dialer D = DefaultDialer>
struct BasicGrpc {
  /// How to connect.
  D dialer{};
  /// A name or an IP address; `$(VAR)` is expanded. Default: the target's address.
  std::string host{};
  /// The port. Only a Unix socket needs none.
  Port port{};
  /// The service to ask about; `$(VAR)` is expanded. Default: the server as a whole.
  std::string service{};
  /// Sent with the call. Values are printable ASCII, or raw bytes if the name ends in `-bin`.
  /// `user-agent` replaces ours, and `host` sets the authority. Default: none.
  std::vector<Header> metadata{};
  /// Connect over TLS. Default: clear text.
  TlsSlot tls{};
  /// A Unix socket, an IP family, keeping the connection, or closing by reset.
  SocketOptions socket{};
  /// In a `Monitor`, also follow `Health/Watch`, so that a change is an attempt at once, and counts
  /// toward the thresholds. It implies `socket.keep_alive`. Default: only `Check`, at each tick.
  bool watch = false;

  /// A health check changes nothing in the target; see `as_hook`.
  static constexpr Role role = Role::probe;

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    return detail::grpc::prepare(setup, detail::route_settings(*this), service, metadata, watch);
  }
};

/// The gRPC probe that connects directly.
using Grpc = BasicGrpc<>;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/grpc/grpc.ipp>
#endif
