#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/http/settings.hpp>
#include <probekit/detail/net/route.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/dialer.hpp>
#include <probekit/error.hpp>
#include <probekit/header.hpp>
#include <probekit/http_options.hpp>
#include <probekit/match.hpp>
#include <probekit/prober.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>
#include <probekit/tls.hpp>

namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Expected<UrlParts> split_url(std::string_view url);
PROBEKIT_DECL PreparedCheck prepare(const Setup& setup, const RouteSettings& route,
                                    const Settings& settings);

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Sends an HTTP request, by default on a new connection, as a probe or as a hook. With the
/// defaults it is the kubelet's `httpGet`: a probe passes on 200 to 299, warns on 300 to 399 and
/// fails otherwise, and a hook passes on any status. `Result::code` is the status and
/// `Result::output` the body.
template <Dialer D = DefaultDialer>
struct BasicHttpGet {
  /// How to reach an address.
  D dialer{};
  /// A name or an IP address, without brackets. `$(VAR)` is expanded. Default: the target's.
  std::string host{};
  /// A number or a name. Default, and 0: 80, or 443 for HTTPS.
  Port port{};
  /// The path and query. `$(VAR)` is expanded, and its value percent-encoded, but for the slashes
  /// of a path.
  std::string path = "/";
  /// HTTP or HTTPS. With `tls` it is HTTPS, whatever this says.
  Scheme scheme = Scheme::http;
  /// Request headers. `User-Agent` and `Accept` replace the kubelet's, or remove them if empty.
  /// `Host` changes that header alone, not the address or the TLS server name.
  std::vector<Header> headers{};
  /// The request's method.
  std::string method = "GET";
  /// The request's body, taken as written. Default: none.
  std::string body{};
  /// Sent as `Authorization`, unless a header has that name. Default: none.
  BasicAuth basic_auth{};
  /// Headers whose values are read at each attempt. Default: none.
  std::vector<FreshHeader> fresh_headers{};
  /// The statuses that succeed, such as `{200, 204}` or `{{200, 299}}`; any other fails, also in a
  /// hook. Default: the kubelet's rule.
  std::vector<StatusRange> expect_status{};
  /// What the first `max_body_size` bytes of the body must match. Default: anything.
  Match expect_body{};
  /// Headers that the final reply must have. Default: none.
  std::vector<HeaderMatch> expect_headers{};
  /// Which redirects to follow, and with what.
  RedirectOptions redirects{};
  /// HTTP/1.1 or HTTP/2.
  HttpProtocol protocol = HttpProtocol::automatic;
  /// A `Tls{...}` means HTTPS and nothing else: a redirect to `http://` fails. Default: as in the
  /// kubelet, HTTPS is unverified, and a redirect or a hook's fallback may leave it.
  TlsSlot tls{};
  /// A Unix socket, the IP family, keeping the connection, and how to close.
  SocketOptions socket{};
  /// How many bytes of the body to read and match, from 1 to `max_body_size_limit`.
  /// `Result::output` still keeps no more than `max_output_size`.
  std::size_t max_body_size = max_output_size;

  /// Fills `scheme`, `basic_auth`, `host`, `port` and `path` from an `http://` or `https://` URL.
  /// It is split before any `$(VAR)` is expanded, so a value stays within its part.
  [[nodiscard]] static Expected<BasicHttpGet> from_url(std::string_view url)
    requires std::default_initializable<D>
  {
    auto parts = detail::http::split_url(url);
    if (!parts) return parts.error();
    return BasicHttpGet{.host = std::move(parts->host),
                        .port = std::move(parts->port),
                        .path = std::move(parts->path),
                        .scheme = parts->scheme,
                        .basic_auth = std::move(parts->basic_auth)};
  }

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    const detail::http::Settings settings{.host = host,
                                          .port = port,
                                          .path = path,
                                          .scheme = tls ? Scheme::https : scheme,
                                          .headers = headers,
                                          .basic_auth = basic_auth,
                                          .options = {.method = method,
                                                      .body = body,
                                                      .fresh_headers = fresh_headers,
                                                      .expect_status = expect_status,
                                                      .expect_body = expect_body,
                                                      .expect_headers = expect_headers,
                                                      .redirects = redirects,
                                                      .protocol = protocol,
                                                      .max_body_size = max_body_size}};
    return detail::http::prepare(setup, detail::route_settings(*this), settings);
  }
};

/// An HTTP request over a direct connection.
using HttpGet = BasicHttpGet<>;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/http/http_get.ipp>
#endif
