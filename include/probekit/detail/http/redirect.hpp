#pragma once

// From a redirect to the next request, by the rules of Go's client.

#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/http/request.hpp>
#include <probekit/detail/http/url.hpp>
#include <probekit/http_options.hpp>

namespace probekit::detail::http {

constexpr bool is_redirect(int status) {
  return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

inline bool may_follow(const RedirectOptions& policy, const Url& first, const Url& next) {
  return policy.follow == Follow::any_host ||
         (policy.follow == Follow::same_host && next.hostname() == first.hostname());
}

inline bool is_in_scope(CredentialScope scope, const Url& first, const Url& next) {
  return equals_ignoring_case(next.hostname(), first.hostname()) &&
         (scope == CredentialScope::same_host ||
          (next.scheme == first.scheme && next.port() == first.port()));
}

inline bool is_credential(const Field& field) {
  return field.secret || list_has(
                             "Authorization,Proxy-Authorization,WWW-Authenticate,"
                             "Proxy-Authenticate,Cookie,Cookie2",
                             field.name);
}

// What `request` becomes when it is answered with `status` and `location`.
inline Request redirected(Request request, int status, const Url& location, const Url& first,
                          CredentialScope scope) {
  const Url last = request.url;
  request.url = resolve(last, location);
  const Url& next = request.url;
  if (status <= 303) {
    if (request.method != "HEAD") request.method = "GET";
    if (!std::exchange(request.body, {}).empty()) {
      request.remove("Content-Type");
      request.remove("Content-Encoding");
    }
  }
  if (!location.scheme.empty() || request.get("Host") == last.host ||
      next.hostname() != last.hostname()) {
    request.remove("Host");
  }
  const bool trusted = is_in_scope(scope, first, next);
  if (!trusted) std::erase_if(request.fields, is_credential);
  // A query can hold a token, so the last URL goes no further than credentials do.
  const bool downgrade = last.secure() && !next.secure();
  request.referer = trusted && !downgrade ? last.text() : "";
  return request;
}

// A hook's second try, after HTTPS was answered in plain HTTP.
inline Request in_clear_text(Request request) {
  if (split_host(request.url.host).port.empty() && request.url.secure()) request.url.host += ":443";
  request.url.scheme = "http";
  request.url.login.reset();
  std::erase_if(request.fields,
                [](const Field& field) { return field.secret || field.name == "Authorization"; });
  return request;
}

}  // namespace probekit::detail::http
