#pragma once

// What an HttpGet hands over to be prepared.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <probekit/detail/async/asio_namespace.hpp>
#include <probekit/header.hpp>
#include <probekit/http_options.hpp>
#include <probekit/match.hpp>
#include <probekit/result.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::http {

struct UrlParts {
  Scheme scheme = Scheme::http;
  BasicAuth basic_auth{};
  std::string host{};
  Port port{};
  std::string path{};
};

}  // namespace probekit::detail::http

namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE {

// Whatever goes beyond the kubelet.
struct Options {
  std::string method = "GET";
  std::string body{};
  std::vector<FreshHeader> fresh_headers{};
  std::vector<StatusRange> expect_status{};
  Match expect_body{};
  std::vector<HeaderMatch> expect_headers{};
  RedirectOptions redirects{};
  HttpProtocol protocol = HttpProtocol::automatic;
  std::size_t max_body_size = max_output_size;
  std::optional<std::string> login{};  // from a path that is a whole URL
  // Set if the request holds a secret. Messages then call every URL this, and quote nothing of
  // the server's, which may be an echo.
  std::string shown_url{};

  [[nodiscard]] bool are_defaults() const {
    // Bound by position, so that a new member, which would be dropped, does not compile.
    const auto& [verb, content, fresh, statuses, body_match, header_matches, redirecting, version,
                 body_limit, credentials, shown] = *this;
    return verb == "GET" && content.empty() && fresh.empty() && statuses.empty() &&
           body_match.empty() && header_matches.empty() && redirecting == RedirectOptions{} &&
           version == HttpProtocol::automatic && body_limit == max_output_size && !credentials &&
           shown.empty();
  }

  [[nodiscard]] bool may_quote() const { return shown_url.empty(); }
};

// The fields that say what to send and what to expect, as written.
struct Settings {
  std::string host{};
  Port port{};
  std::string path{};
  Scheme scheme = Scheme::http;
  std::vector<Header> headers{};
  BasicAuth basic_auth{};
  Options options{};
};

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE
