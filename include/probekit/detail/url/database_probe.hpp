#pragma once

// The probe of a database's URL. It is made only once the target is known, because a variable may
// say whether a host is a Unix socket, and whether to use TLS.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/combinators.hpp>
#include <probekit/detail/url/database_tls.hpp>
#include <probekit/detail/url/parts.hpp>
#include <probekit/mysql.hpp>
#include <probekit/postgres.hpp>
#include <probekit/redis.hpp>
#include <probekit/substitution.hpp>
#include <probekit/url.hpp>

namespace probekit::detail::url::inline PROBEKIT_ASIO_NAMESPACE {

struct DatabaseProbe {
  Parts parts{};
  SocketOptions socket{};
  /// None if it depends on a variable.
  std::optional<TlsSlot> tls{};

  static constexpr Role role = Role::probe;

  PreparedCheck prepare(const Setup& setup) const {
    Substitution substitution{setup.target};
    const Expected<TlsSlot> slot = tls ? *tls : TlsOptionReader{parts, substitution}.read();
    if (const auto& error = substitution.error()) return unworkable(setup, *error);
    if (!slot) {
      return unworkable(setup, Result::unknown(Reason::invalid_setup, slot.error().message));
    }
    std::vector<ProbeHandler> probes;
    probes.reserve(parts.servers.size());
    for (const Server& server : parts.servers) {
      const bool is_path = substitution.value(server.host).starts_with('/');
      probes.push_back(parts.kind == Kind::postgres ? postgres_at(server, is_path, *slot)
                                                    : mysql_or_redis_at(server, is_path, *slot));
    }
    // Like a driver, it is content with any one of the hosts.
    return probes.size() == 1 ? probes.front().prepare(setup)
                              : probekit::any_of(probes).prepare(setup);
  }

 private:
  ProbeHandler postgres_at(const Server& server, bool is_path, const TlsSlot& slot) const {
    Postgres probe{.host = server.host,
                   .port = server.port,
                   .user = parts.option("user", parts.login.user),
                   .database = parts.option("dbname", parts.path),
                   .tls = slot,
                   .socket = socket};
    if (!is_path) return probe;
    // It is the folder of a Unix socket, on which libpq never asks for TLS.
    const Port port = server.port == Port{} ? Port{5432} : server.port;
    probe.socket.unix_path = concat({server.host, "/.s.PGSQL.", port.name(),
                                     port.name().empty() ? std::to_string(port.number()) : ""});
    probe.tls = {};
    return probe;
  }

  ProbeHandler mysql_or_redis_at(const Server& server, bool is_path, const TlsSlot& slot) const {
    SocketOptions route = socket;
    if (is_path) route.unix_path = server.host;
    route.unix_path = parts.option("socket", parts.option("unix_socket", route.unix_path));
    if (parts.kind == Kind::mysql) {
      return MySql{.host = server.host, .port = server.port, .socket = route};
    }
    return Redis{.host = server.host,
                 .port = server.port,
                 .user = parts.option("username", parts.login.user),
                 .password = parts.option("password", parts.login.password),
                 .tls = slot,
                 .socket = route};
  }
};

inline Expected<ProbeHandler> database_probe(const Parts& parts, const UrlOptions& options) {
  DatabaseProbe probe{.parts = parts, .socket = options.socket};
  if (options.tls) {
    probe.tls = TlsSlot{*options.tls};
  } else if (!tls_needs_variables(parts)) {
    const Target no_variables{};
    Substitution substitution{no_variables};
    const auto slot = TlsOptionReader{parts, substitution}.read();
    if (!slot) return slot.error();
    probe.tls = *slot;
  }
  return ProbeHandler{std::move(probe)};
}

}  // namespace probekit::detail::url::inline PROBEKIT_ASIO_NAMESPACE
