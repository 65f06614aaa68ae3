#pragma once

// A prepared HttpGet. There is one for every idle probe, so what few use is behind a pointer.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <probekit/detail/http/request.hpp>
#include <probekit/detail/http/settings.hpp>
#include <probekit/detail/http/url.hpp>
#include <probekit/http_options.hpp>
#include <probekit/match.hpp>
#include <probekit/socket_options.hpp>

namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE {

struct Plan {
  std::string url{};
  // The first request in HTTP/1.1, unless it has fresh headers.
  std::string bytes{};
  std::vector<Field> fields{};
  std::unique_ptr<const Options> rare_options{};
  // For every HTTPS hop: the user's settings, or else the kubelet's.
  TlsSlot tls{};
  RequestRole role = RequestRole::probe;
  // The user gave TLS settings, so neither a redirect nor a hook's fallback may leave TLS.
  bool insists_on_tls = false;

  [[nodiscard]] const Options& options() const {
    static const Options& defaults = *new Options;  // never destroyed: a thread may outlive main
    return rare_options ? *rare_options : defaults;
  }

  [[nodiscard]] bool is_hook() const { return role != RequestRole::probe; }

  // It refers to the plan, and lacks the fresh headers.
  [[nodiscard]] Request first_request() const {
    Request request{.method = options().method,
                    .url = *parse_url(url),
                    .fields = fields,
                    .body = options().body,
                    .role = role};
    request.url.login = options().login;
    return request;
  }

  // How Go begins an error: `Get "http://host/path": `.
  [[nodiscard]] std::string error_prefix(std::string_view at) const {
    std::string verb = lower_case(options().method);
    verb[0] = options().method[0];
    return verb + ' ' + quote(options().may_quote() ? at : options().shown_url) + ": ";
  }
};

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE
