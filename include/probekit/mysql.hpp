#pragma once

#include <string>

#include <probekit/detail/net/route.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/dialer.hpp>
#include <probekit/prober.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck prepare_mysql(const Setup& setup, const RouteSettings& settings);

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe that passes if MySQL or MariaDB greets it; `Result::output` is the server's version. An
/// error in place of the greeting fails with `Reason::not_serving`, and is the `Result::code`.
///
/// Servers block a host that keeps hanging up on the greeting. So the probe goes on to log in as
/// `probekit`, with no password, and passes whatever the answer is.
template <Dialer D = DefaultDialer>
struct BasicMySql {
  /// How to connect.
  D dialer{};
  /// A name or an IP address; `$(VAR)` is expanded. Default: the target's address.
  std::string host{};
  /// A number or a name. Default: 3306.
  Port port{};
  /// A Unix socket, an IP family, or closing by reset.
  SocketOptions socket{};

  /// It runs no query; see `as_hook`.
  static constexpr Role role = Role::probe;

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    return detail::prepare_mysql(setup, {detail::erase_dialer(dialer), host, port, {}, socket});
  }
};

/// The MySQL probe that connects directly.
using MySql = BasicMySql<>;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/database/mysql.ipp>
#endif
