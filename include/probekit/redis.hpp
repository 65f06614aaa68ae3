#pragma once

#include <string>
#include <string_view>

#include <probekit/detail/net/route.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/dialer.hpp>
#include <probekit/prober.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck prepare_redis(const Setup& setup, const RouteSettings& settings,
                                          std::string_view user, std::string_view password);

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe that passes if Redis or Valkey answers PING with PONG. An error such as LOADING,
/// MASTERDOWN or NOAUTH fails with `Reason::not_serving`, and is quoted in the message.
template <Dialer D = DefaultDialer>
struct BasicRedis {
  /// How to connect.
  D dialer{};
  /// A name or an IP address; `$(VAR)` is expanded. Default: the target's address.
  std::string host{};
  /// A number or a name. Default: 6379.
  Port port{};
  /// Who logs in; `$(VAR)` is expanded. Default: the server's default user.
  std::string user{};
  /// `$(VAR)` is expanded, and no result shows it. Default: with no `user` either, do not log in.
  std::string password{};
  /// Make a TLS handshake first. Default: clear text.
  TlsSlot tls{};
  /// A Unix socket, an IP family, keeping the connection, or closing by reset.
  SocketOptions socket{};

  /// PING changes nothing in the target; see `as_hook`.
  static constexpr Role role = Role::probe;

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    return detail::prepare_redis(setup, detail::route_settings(*this), user, password);
  }
};

/// The Redis probe that connects directly.
using Redis = BasicRedis<>;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/database/redis.ipp>
#endif
