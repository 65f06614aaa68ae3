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

PROBEKIT_DECL PreparedCheck prepare_postgres(const Setup& setup, RouteSettings settings,
                                             std::string_view user, std::string_view database);

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe that passes when `pg_isready` would: the server is up and takes logins, even if it would
/// turn this one away. One that is starting, shutting down or a standby that takes no queries fails
/// with `Reason::not_serving`. No password is needed, or sent.
template <Dialer D = DefaultDialer>
struct BasicPostgres {
  /// How to connect.
  D dialer{};
  /// A name or an IP address; `$(VAR)` is expanded. Default: the target's address.
  std::string host{};
  /// A number or a name. Default: 5432.
  Port port{};
  /// The role to ask for; `$(VAR)` is expanded. A wrong one passes too, but the server may log it.
  /// Default: `postgres`.
  std::string user{};
  /// The database to ask for, likewise. Default: the one named as the role.
  std::string database{};
  /// Ask for TLS, and fail if the server has none. Default: clear text.
  TlsSlot tls{};
  /// A Unix socket, such as `/run/postgresql/.s.PGSQL.5432`, an IP family, or closing by reset.
  SocketOptions socket{};

  /// It runs no query; see `as_hook`.
  static constexpr Role role = Role::probe;

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    return detail::prepare_postgres(setup, detail::route_settings(*this), user, database);
  }
};

/// The PostgreSQL probe that connects directly.
using Postgres = BasicPostgres<>;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/database/postgres.ipp>
#endif
