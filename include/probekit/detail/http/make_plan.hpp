#pragma once

// From an HttpGet's fields to a plan: expansion, validation and the request's bytes, all once.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/http/plan.hpp>
#include <probekit/detail/http/url_template.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/error.hpp>
#include <probekit/header.hpp>
#include <probekit/result.hpp>
#include <probekit/substitution.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE {

inline constexpr int max_redirect_limit = 100;

// What the settings come to for one target.
struct Authority {
  std::string_view host{};
  std::uint16_t port = 0;  // 0 for the scheme's own
};

inline Expected<void> validate(const Options& options) {
  if (!is_token(options.method)) return Error{"invalid method " + quote(options.method)};
  for (const auto& [name, read] : options.fresh_headers) {
    if (!is_token(name)) return Error{"invalid header field name " + quote(name)};
    if (!read) return Error{"fresh header " + quote(name) + " has no function to read it"};
  }
  for (const HeaderMatch& header : options.expect_headers) {
    if (!is_token(header.name)) return Error{"invalid header field name " + quote(header.name)};
  }
  for (const StatusRange& range : options.expect_status) {
    if (range.first() < 100 || range.first() > range.last() || range.last() > 999) {
      return Error{"expected statuses must rise, and lie from 100 to 999"};
    }
  }
  if (options.redirects.limit < 0 || options.redirects.limit > max_redirect_limit) {
    return Error{"the redirect limit must be from 0 to " + std::to_string(max_redirect_limit)};
  }
  if (options.max_body_size == 0 || options.max_body_size > max_body_size_limit) {
    return Error{"max_body_size must be from 1 to " + std::to_string(max_body_size_limit)};
  }
  return {};
}

inline Expected<void> validate(const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    if (!is_token(field.name)) return Error{"invalid header field name " + quote(field.name)};
    if (!is_field_value(field.value)) {
      return Error{"invalid header field value for " + quote(field.name)};
    }
  }
  return {};
}

// A fresh header counts: it is usually a token.
inline bool sends_secret(const Settings& settings, const Target& target) {
  const auto secret = [&](std::string_view text) { return holds_secret(text, target); };
  return secret(settings.host) || secret(settings.port.name()) || secret(settings.path) ||
         secret(settings.basic_auth.user) || secret(settings.basic_auth.password) ||
         std::ranges::any_of(settings.headers, secret, &Header::value) ||
         !settings.options.fresh_headers.empty();
}

inline std::string_view scheme_name(Scheme scheme) {
  return scheme == Scheme::https ? "https" : "http";
}

// The URL for messages, with secrets left as `$(NAME)`.
inline std::string shown_url(const Settings& settings, const Target& target, Authority to) {
  const Substitution substitution{target};
  const auto shown = [&](const std::string& written, std::string_view actual) {
    return holds_secret(written, target) ? substitution.shown(written) : std::string{actual};
  };
  std::string url = shown(settings.host, to.host);
  if (url.find(':') != npos) url = '[' + url + ']';
  if (to.port != 0) url += ':' + shown(settings.port.name(), std::to_string(to.port));
  const std::string path = substitution.shown(settings.path);
  return std::string{scheme_name(settings.scheme)} + "://" + url +
         (path.starts_with('/') ? "" : "/") + path;
}

// As a header it follows redirects, which a URL's own login does only if they are relative.
inline void add_basic_auth(std::string_view login, const Options& options,
                           std::vector<Field>& fields) {
  const std::string name = "Authorization";
  const auto same = [&](const FreshHeader& fresh) { return canonical_name(fresh.name) == name; };
  if (!first_value(fields, name).empty() || std::ranges::any_of(options.fresh_headers, same))
    return;
  std::erase_if(fields, [&](const Field& field) { return field.name == name; });
  fields.push_back({name, basic_credentials(login), true});
}

// The plan, or what every attempt must report.
inline Expected<Plan, Result> make_plan(const Settings& settings, const Target& target,
                                        Authority to, RequestRole role) {
  Options options = settings.options;
  if (const auto valid = validate(options); !valid) {
    return Result::unknown(Reason::invalid_setup, valid.error().message);
  }
  Substitution substitution{target};
  Plan plan{.role = role};
  plan.fields.reserve(settings.headers.size());
  for (const auto& [name, value] : settings.headers) {
    plan.fields.push_back(
        {canonical_name(name), substitution.value(value), holds_secret(value, target)});
  }
  const auto& [user, password] = settings.basic_auth;
  const std::string login = substitution.value(user) + ':' + substitution.value(password);
  const std::string path = expand_path(settings.path, target, substitution);
  if (const auto& error = substitution.error()) return *error;

  const auto url = probe_url(scheme_name(settings.scheme), to.host, to.port, path);
  if (!url) {
    return Result::unknown(
        Reason::invalid_setup,
        "parse " + quote(shown_url(settings, target, to)) + ": " + url.error().message);
  }
  if (login != ":") add_basic_auth(login, options, plan.fields);
  options.login = url->login;
  if (sends_secret(settings, target)) options.shown_url = shown_url(settings, target, to);
  if (!options.are_defaults()) plan.rare_options = std::make_unique<Options>(std::move(options));
  plan.url = url->text();
  plan.url.shrink_to_fit();

  // The kubelet finds these only when it sends, which makes them failures.
  const auto sendable = url->host.empty() ? Error{"no Host in request URL"} : validate(plan.fields);
  if (!sendable) {
    return Result::failure(Reason::protocol,
                           plan.error_prefix(plan.url) + sendable.error().message);
  }
  if (plan.options().fresh_headers.empty()) plan.bytes = write_http1(plan.first_request());
  plan.bytes.shrink_to_fit();
  return plan;
}

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE
