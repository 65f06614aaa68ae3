#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/combinators.hpp>
#include <probekit/detail/tls/context.hpp>
#include <probekit/detail/tls/session.hpp>
#include <probekit/detail/url/parts.hpp>
#include <probekit/dns_lookup.hpp>
#include <probekit/expand.hpp>
#include <probekit/mysql.hpp>
#include <probekit/postgres.hpp>
#include <probekit/redis.hpp>
#include <probekit/url.hpp>

namespace probekit::detail::url::inline PROBEKIT_ASIO_NAMESPACE {

inline TlsSlot tls_of(const UrlOptions& options, bool implied = false) {
  if (options.tls) return *options.tls;
  return implied ? TlsSlot{Tls{}} : TlsSlot{};
}

/// The TLS that libpq's `sslmode`, or other drivers' `ssl`, asks for. `prefer` needs none, since a
/// server is as ready in clear text.
inline Expected<TlsSlot> postgres_tls(const Parts& parts, const UrlOptions& options) {
  const std::string mode = lower_case(parts.option("sslmode", parts.option("ssl")));
  const std::string roots = parts.option("sslrootcert", "system");
  const bool verifies = mode == "verify-ca" || mode == "verify-full";
  const std::string needed_now = verifies ? roots : mode;
  if (!options.tls && mask_references(needed_now) != needed_now) {
    return Error{"sslmode and sslrootcert are read at once, so they cannot hold a $(VAR)"};
  }
  if (options.tls || !verifies) return tls_of(options, mode == "require" || mode == "true");

  TlsSources sources{.roots = SystemRoots{}};
  if (const auto path = expand(roots, {}); path && *path != "system")
    sources.roots = PemFile{*path};
  tls::Settings settings{};
  settings.credentials = std::make_shared<tls::ReloadableContext>();
  settings.verifies_name = mode == "verify-full";
  const auto loaded = settings.credentials->reload(std::move(sources));
  if (!loaded) return Error{"sslrootcert: " + loaded.error().message};
  return TlsSlotAccess::fill(std::make_shared<const tls::Provider>(std::move(settings)));
}

/// Like a driver, it is content with any one of the hosts.
template <class Make>
ProbeHandler any_server(const Parts& parts, const Make& make) {
  std::vector<ProbeHandler> probes;
  probes.reserve(parts.servers.size());
  for (const Server& server : parts.servers) probes.emplace_back(make(server));
  return probes.size() == 1 ? probes.front() : probekit::any_of(probes);
}

inline Expected<ProbeHandler> postgres_probe(const Parts& parts, const UrlOptions& options) {
  const auto slot = postgres_tls(parts, options);
  if (!slot) return slot.error();
  return any_server(parts, [&](const Server& server) {
    Postgres probe{.host = server.host,
                   .port = server.port,
                   .user = parts.option("user", parts.login.user),
                   .database = parts.option("dbname", parts.path),
                   .tls = *slot,
                   .socket = options.socket};
    if (!server.host.starts_with('/')) return probe;
    // It is the folder of a Unix socket, on which libpq never asks for TLS.
    const Port port = server.port == Port{} ? Port{5432} : server.port;
    probe.socket.unix_path = concat({server.host, "/.s.PGSQL.", port.name(),
                                     port.name().empty() ? std::to_string(port.number()) : ""});
    probe.tls = {};
    return probe;
  });
}

/// `options.socket`, unless the URL names a Unix socket, as an option or in place of the host.
inline SocketOptions socket_of(const Parts& parts, const Server& server, SocketOptions socket) {
  if (server.host.starts_with('/')) socket.unix_path = server.host;
  socket.unix_path = parts.option("socket", parts.option("unix_socket", socket.unix_path));
  return socket;
}

inline ProbeHandler mysql_probe(const Parts& parts, const UrlOptions& options) {
  return any_server(parts, [&](const Server& server) {
    return MySql{.host = server.host,
                 .port = server.port,
                 .socket = socket_of(parts, server, options.socket)};
  });
}

inline ProbeHandler redis_probe(const Parts& parts, const UrlOptions& options) {
  const bool secure = parts.scheme == "rediss" || lower_case(parts.option("ssl")) == "true";
  return any_server(parts, [&](const Server& server) {
    return Redis{.host = server.host,
                 .port = server.port,
                 .user = parts.option("username", parts.login.user),
                 .password = parts.option("password", parts.login.password),
                 .tls = tls_of(options, secure),
                 .socket = socket_of(parts, server, options.socket)};
  });
}

inline Expected<ProbeHandler> http_probe(std::string_view text, const UrlOptions& options) {
  auto address = HttpGet::from_url(text);
  if (!address) return address.error();
  HttpGet probe = options.http;
  probe.scheme = address->scheme;
  probe.basic_auth = std::move(address->basic_auth);
  probe.host = std::move(address->host);
  probe.port = std::move(address->port);
  probe.path = std::move(address->path);
  probe.tls = probe.scheme == Scheme::https ? tls_of(options) : TlsSlot{};
  probe.socket = options.socket;
  return ProbeHandler{std::move(probe)};
}

/// For the strategies that have no port of their own.
template <class S>
Expected<ProbeHandler> aim(S probe, const Parts& parts, const UrlOptions& options) {
  const Server server = parts.servers.empty() ? Server{} : parts.servers.front();
  probe.host = server.host;
  probe.port = server.port;
  probe.tls = tls_of(options);
  probe.socket = options.socket;
  if (parts.kind == Kind::unix_socket) probe.socket.unix_path = parts.path;
  if (probe.port == Port{} && probe.socket.unix_path.empty()) return Error{"it needs a port"};
  return ProbeHandler{std::move(probe)};
}

}  // namespace probekit::detail::url::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Expected<ProbeHandler> probe_from_url(std::string_view url,
                                                    const UrlOptions& options) {
  using detail::url::Kind;
  const auto parts = detail::url::parse(url);
  if (!parts) return parts.error();
  switch (parts->kind) {
    case Kind::http:
      return detail::url::http_probe(url, options);
    case Kind::grpc: {
      Grpc probe = options.grpc;
      probe.service = parts->path;
      return detail::url::aim(std::move(probe), *parts, options);
    }
    case Kind::file: {
      FileCheck probe = options.file;
      probe.path = parts->path;
      return ProbeHandler{std::move(probe)};
    }
    case Kind::dns:
      return ProbeHandler{
          DnsLookup{.host = parts->servers.front().host, .family = options.socket.family}};
    case Kind::postgres:
      return detail::url::postgres_probe(*parts, options);
    case Kind::mysql:
      return detail::url::mysql_probe(*parts, options);
    case Kind::redis:
      return detail::url::redis_probe(*parts, options);
    case Kind::tcp:
    case Kind::unix_socket:
      break;
  }
  return detail::url::aim(options.tcp, *parts, options);
}

PROBEKIT_DECL UrlInfo describe_url(std::string_view url) {
  const auto parts = detail::url::parse(url);
  UrlInfo info{.name = detail::url::name_of(url, parts)};
  if (!parts) return info;
  info.scheme = parts->scheme;
  for (const auto& server : parts->servers) info.ports.push_back(server.port);
  return info;
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
