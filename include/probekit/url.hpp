#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/util/config.hpp>
#include <probekit/error.hpp>
#include <probekit/file_check.hpp>
#include <probekit/grpc.hpp>
#include <probekit/handlers.hpp>
#include <probekit/http_get.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/target.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/tls.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// What a URL cannot say. The probe starts as a copy of the member for its scheme, whose address,
/// login, `tls` and `socket` are then replaced.
struct UrlOptions {
  /// For `http://` and `https://`.
  HttpGet http{};
  /// For `grpc://`.
  Grpc grpc{};
  /// For `tcp://`, `unix://` and `HOST:PORT`.
  TcpSocket tcp{};
  /// For `file://`.
  FileCheck file{};
  /// Use TLS with these settings, in place of any that the URL implies. It is not used for
  /// `http://` or `mysql://`. Default: as the URL says.
  std::optional<Tls> tls{};
  /// For every connection, and its `family` for `dns://`. A socket that the URL names comes first.
  SocketOptions socket{};
};

/// The probe that a URL stands for: `http://`, `https://`, `grpc://`, `tcp://`, `unix://`,
/// `postgres://`, `mysql://`, `redis://`, `rediss://`, `file://`, `dns://` or a bare `HOST:PORT`.
/// It is split before any `$(VAR)` is expanded, so a value stays within its part. No error quotes
/// it. This blocks only to read the TLS roots that a database's URL asks for. If one of its options
/// for TLS holds a `$(VAR)`, they are read when the probe is prepared instead.
[[nodiscard]] PROBEKIT_DECL Expected<ProbeHandler> probe_from_url(std::string_view url,
                                                                  const UrlOptions& options = {});

/// What a program that takes URLs from its user needs to know of one.
struct UrlInfo {
  /// The URL as it may be shown: without a login, and without a database's options.
  std::string name{};
  /// One of those that `probe_from_url` lists, in lower case and without `://`: `postgres` for
  /// `jdbc:postgresql://`, `tcp` for `HOST:PORT`. Empty if the URL is invalid.
  std::string scheme{};
  /// The port of each host, as written.
  std::vector<Port> ports{};
};

/// Describes any text, valid or not. Where a password could be anywhere, the name is cut short.
PROBEKIT_DECL UrlInfo describe_url(std::string_view url);

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/url/url.ipp>
#endif
