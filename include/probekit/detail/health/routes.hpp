#pragma once

// From a request to the bytes of its reply, in the words of Kubernetes' healthz package.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/health/request_reader.hpp>
#include <probekit/detail/http/percent.hpp>
#include <probekit/detail/http/syntax.hpp>
#include <probekit/detail/text.hpp>
#include <probekit/health_options.hpp>

namespace probekit::detail::health {

enum class Question : std::uint8_t { live, ready };

/// All that is served.
struct Site {
  /// The checks that answer a question now. Given a name, it may leave out those of other names.
  std::function<std::vector<HealthCheck>(Question, std::optional<std::string_view>)> checks{};
  std::function<std::string()> metrics{};
};

struct Reply {
  std::string_view status = "200 OK";
  std::string body{};
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string_view more_headers{};
};

inline constexpr std::string_view server_error = "500 Internal Server Error";

inline Reply not_found() { return {.status = "404 Not Found", .body = "404 page not found\n"}; }
inline Reply bad_request() { return {.status = "400 Bad Request", .body = "bad request\n"}; }

struct Query {
  bool verbose = false;
  std::set<std::string, std::less<>> excluded{};
};

inline std::optional<std::string> form_decode(std::string_view text) {
  std::string spaced{text};
  std::replace(spaced.begin(), spaced.end(), '+', ' ');
  return http::percent_decode(spaced);
}

/// Like Go, it passes over a pair that it cannot decode.
inline Query parse_query(std::string_view text) {
  Query query;
  while (!text.empty()) {
    std::string_view pair = http::take_until(text, '&');
    const auto key = form_decode(http::take_until(pair, '='));
    auto value = form_decode(pair);
    if (!key || !value) continue;
    if (*key == "verbose") query.verbose = true;
    if (*key == "exclude") query.excluded.insert(std::move(*value));
  }
  return query;
}

inline std::string unmatched_warning(const Query& query, const std::vector<HealthCheck>& checks) {
  auto unmatched = query.excluded;
  for (const HealthCheck& check : checks) unmatched.erase(check.name);
  if (unmatched.empty()) return {};
  std::vector<std::string> names;
  names.reserve(unmatched.size());
  for (const std::string& name : unmatched) names.push_back(quote(name));
  return "warn: some health checks cannot be excluded: no matches for " + join(names, ",") + '\n';
}

inline Reply run_all(std::string_view endpoint, const std::vector<HealthCheck>& checks,
                     const Query& query) {
  std::string lines;
  bool failed = false;
  for (const HealthCheck& check : checks) {
    const std::string name = escape_controls(check.name);
    if (query.excluded.contains(check.name)) {
      lines.append("[+]").append(name).append(" excluded: ok\n");
    } else if (check.run()) {
      lines.append("[+]").append(name).append(" ok\n");
    } else {
      lines.append("[-]").append(name).append(" failed: reason withheld\n");
      failed = true;
    }
  }
  if (!failed && !query.verbose) return {.body = "ok"};
  lines.append(unmatched_warning(query, checks)).append(endpoint);
  if (failed) return {.status = server_error, .body = std::move(lines) + " check failed\n"};
  return {.body = std::move(lines) + " check passed\n"};
}

/// A target may share its name with another check; then all of that name must pass.
inline Reply run_one(std::string_view name, const std::vector<HealthCheck>& checks) {
  bool found = false;
  for (const HealthCheck& check : checks) {
    if (check.name != name) continue;
    found = true;
    if (const Expected<void> passed = check.run(); !passed) {
      return {.status = server_error,
              .body = "internal server error: " + escape_controls(passed.error().message) + '\n'};
    }
  }
  return found ? Reply{.body = "ok"} : not_found();
}

/// A server must also take the form meant for proxies, `http://host/path`.
constexpr std::string_view without_authority(std::string_view target) {
  const std::size_t scheme_end = target.find("://");
  if (target.starts_with('/') || scheme_end == http::npos) return target;
  return target.substr(std::min(target.size(), target.find_first_of("/?", scheme_end + 3)));
}

inline Reply route(const Site& site, std::string_view target) {
  std::string_view query = without_authority(target);
  const std::optional<std::string> path = http::percent_decode(http::take_until(query, '?'));
  if (!path) return bad_request();
  if (*path == "/metrics" && site.metrics) {
    return {.body = site.metrics(), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (!path->starts_with('/')) return not_found();
  std::string_view name = std::string_view{*path}.substr(1);
  const bool names_a_check = name.find('/') != http::npos;
  const std::string_view endpoint = http::take_until(name, '/');
  if (endpoint != "livez" && endpoint != "readyz" && endpoint != "healthz") return not_found();
  const Question question = endpoint == "readyz" ? Question::ready : Question::live;
  if (names_a_check) return run_one(name, site.checks(question, name));
  return run_all(endpoint, site.checks(question, std::nullopt), parse_query(query));
}

inline Reply reply_to(const Site& site, const RequestReader& request) {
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

/// The whole reply to a request whose reader has settled.
inline std::string respond(const Site& site, const RequestReader& request) {
  const Reply reply = reply_to(site, request);
  std::string bytes = "HTTP/1.1 ";
  bytes.append(reply.status).append("\r\nContent-Type: ").append(reply.content_type);
  bytes.append("\r\nX-Content-Type-Options: nosniff\r\nConnection: close\r\nContent-Length: ");
  bytes.append(std::to_string(reply.body.size())).append("\r\n");
  bytes.append(reply.more_headers).append("\r\n");
  if (request.method() != Method::head) bytes += reply.body;
  return bytes;
}

}  // namespace probekit::detail::health
