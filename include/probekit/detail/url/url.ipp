#pragma once

#include <string_view>
#include <utility>

#include <probekit/detail/url/database_probe.hpp>
#include <probekit/detail/url/parse.hpp>
#include <probekit/dns_lookup.hpp>
#include <probekit/url.hpp>

namespace probekit::detail::url::inline PROBEKIT_ASIO_NAMESPACE {

inline TlsSlot tls_of(const UrlOptions& options) {
  return options.tls ? TlsSlot{*options.tls} : TlsSlot{};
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
    case Kind::mysql:
    case Kind::redis:
      return detail::url::database_probe(*parts, options);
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
