#pragma once

// From a request to its reply.

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/health/checks.hpp>
#include <probekit/detail/health/reply.hpp>
#include <probekit/detail/health/request_reader.hpp>
#include <probekit/detail/health/scrape.hpp>
#include <probekit/detail/health/site.hpp>
#include <probekit/detail/http/percent.hpp>
#include <probekit/detail/http/syntax.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

inline std::optional<std::string> form_decode(std::string_view text) {
  std::string spaced{text};
  std::replace(spaced.begin(), spaced.end(), '+', ' ');
  return http::percent_decode(spaced);
}

inline std::string_view real_name(const Site& site, std::string_view name) {
  const auto alias = site.options.aliases.find(name);
  return alias == site.options.aliases.end() ? name : std::string_view{alias->second};
}

/// Like Go, it passes over a pair that it cannot decode.
inline Query parse_query(const Site& site, std::string_view text) {
  Query query;
  while (!text.empty()) {
    std::string_view pair = http::take_until(text, '&');
    const auto key = form_decode(http::take_until(pair, '='));
    const auto value = form_decode(pair);
    if (!key || !value) continue;
    if (*key == "verbose") query.verbose = true;
    if (*key == "exclude") query.excluded.emplace(real_name(site, *value), false);
  }
  return query;
}

/// A server must also take the form meant for proxies, `http://host/path`.
constexpr std::string_view without_authority(std::string_view target) {
  const std::size_t scheme_end = target.find("://");
  if (target.starts_with('/') || scheme_end == http::npos) return target;
  return target.substr((std::min)(target.size(), target.find_first_of("/?", scheme_end + 3)));
}

inline Reply route(Site& site, std::string_view target) {
  std::string_view query = without_authority(target);
  const std::optional<std::string> path = http::percent_decode(http::take_until(query, '?'));
  if (!path) return bad_request();
  if (*path == "/metrics") return scrape(site);
  if (!path->starts_with('/')) return not_found();
  std::string_view name = std::string_view{*path}.substr(1);
  const bool names_a_check = name.find('/') != http::npos;
  const std::string_view endpoint = http::take_until(name, '/');
  if (endpoint != "livez" && endpoint != "readyz" && endpoint != "healthz") return not_found();
  const Question question = endpoint == "readyz" ? Question::ready : Question::live;
  if (names_a_check) return run_one(site, question, real_name(site, name));
  return {.step = CheckList{site, question, endpoint, parse_query(site, query)}};
}

inline Reply reply_to(Site& site, const RequestReader& request) {
  if (request.state() == RequestReader::State::too_large) {
    return {.status = "431 Request Header Fields Too Large", .body = "request too large\n"};
  }
  if (request.state() != RequestReader::State::complete) return bad_request();
  if (request.method() == Method::other) {
    return {.status = "405 Method Not Allowed",
            .body = "method not allowed\n",
            .more_headers = "Allow: GET, HEAD\r\n"};
  }
  return route(site, request.target());
}

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
