#pragma once

// URLs that hold `$(VAR)`. They are taken apart first and expanded afterwards, so that no value
// can change which part is which.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/http/percent.hpp>
#include <probekit/detail/http/settings.hpp>
#include <probekit/detail/http/url.hpp>
#include <probekit/detail/util/expansion.hpp>
#include <probekit/error.hpp>
#include <probekit/expand.hpp>
#include <probekit/http_options.hpp>
#include <probekit/substitution.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::http {

// `text` with each byte of each reference replaced by a '$', which delimits nothing.
inline std::string mask_references(std::string_view text) {
  std::string mask{text};
  scan_references(
      text, [](std::string_view) { return true; },
      [&](std::string_view, std::string_view written) {
        const auto at = static_cast<std::size_t>(written.data() - text.data());
        mask.replace(at, written.size(), written.size(), '$');
        return true;
      });
  return mask;
}

inline std::size_t find_outside_references(std::string_view text, std::string_view any_of) {
  return mask_references(text).find_first_of(any_of);
}

// Percent-decodes all but the references.
inline std::optional<std::string> decode_template(std::string_view text) {
  std::string out;
  const bool valid = scan_references(
      text,
      [&](std::string_view piece) {
        const auto decoded = percent_decode(piece);
        if (decoded) out += escape(*decoded);
        return decoded.has_value();
      },
      [&](std::string_view, std::string_view written) {
        out += written;
        return true;
      });
  if (!valid) return std::nullopt;
  return out;
}

// Left as it is, the front of such a path would be read as an authority.
inline void protect_double_slash(std::string& path) {
  if (path.starts_with("//")) path.insert(0, "http://");
}

inline Expected<BasicAuth> split_login(std::string_view text) {
  const std::size_t colon = find_outside_references(text, ":");
  auto user = decode_template(text.substr(0, colon));
  auto password = decode_template(colon == npos ? "" : text.substr(colon + 1));
  if (!user || !password) return Error{"invalid escape in the user name or password"};
  return BasicAuth{std::move(*user), std::move(*password)};
}

inline Expected<void> split_host_and_port(std::string_view text, UrlParts& parts) {
  const std::string mask = mask_references(text);
  const std::size_t close = mask.starts_with('[') ? mask.find(']') : 0;
  const std::size_t colon = mask.find(':', close);
  std::string_view host = text.substr(0, colon);
  const std::string_view port = colon == npos ? "" : text.substr(colon + 1);

  if (host.empty()) return Error{"no host"};
  if (mask_references(host) == host) {
    if (const auto checked = parse_host(host); !checked) return checked.error();
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  parts.host = decode_template(host).value_or(std::string{host});

  if (mask_references(port) != port) {
    parts.port = std::string{port};
  } else if (!port.empty()) {
    parts.port = parse_number<std::uint16_t>(port).value_or(0);
    if (parts.port == Port{}) return Error{"the port is not a number from 1 to 65535"};
  }
  return {};
}

inline Expected<std::string> path_template(std::string_view text) {
  const std::string mask = mask_references(text);
  if (const auto parsed = parse_url("http://" + mask); !parsed) return parsed.error();
  std::string path = text.starts_with('/') ? "" : "/";
  for (std::size_t i = 0; i < text.size(); ++i) path += mask[i] == ' ' ? "%20" : text.substr(i, 1);
  protect_double_slash(path);
  return path;
}

inline Expected<UrlParts> split_url_template(std::string_view text) {
  const auto invalid = [](const Error& why) { return Error{"invalid URL: " + why.message}; };
  const std::string scheme = take_scheme(text);
  if ((scheme != "http" && scheme != "https") || !text.starts_with("//")) {
    return invalid({"it must begin with http:// or https://"});
  }
  text.remove_prefix(2);
  UrlParts parts{.scheme = scheme == "https" ? Scheme::https : Scheme::http};
  std::string_view authority = text.substr(0, find_outside_references(text, "/?#"));
  auto path = path_template(text.substr(authority.size()));
  if (!path) return invalid(path.error());
  parts.path = std::move(*path);
  if (const auto at = mask_references(authority).rfind('@'); at != npos) {
    auto login = split_login(authority.substr(0, at));
    if (!login) return invalid(login.error());
    parts.basic_auth = std::move(*login);
    authority.remove_prefix(at + 1);
  }
  if (const auto split = split_host_and_port(authority, parts); !split) {
    return invalid(split.error());
  }
  return parts;
}

// Expands a path and query. A value may bring path segments, but no query, parameter, fragment,
// scheme or authority.
inline std::string expand_path(std::string_view text, const Target& target,
                               Substitution& substitution) {
  std::string path;
  std::string_view plain = plain_in::path;
  bool substituted = false;
  scan_references(
      text,
      [&](std::string_view piece) {
        if (piece.find_first_of("?#") != npos) plain = plain_in::value;
        path += piece;
        return true;
      },
      [&](std::string_view name, std::string_view written) {
        const std::string value = substitution.value(written);
        const bool defined = target.env.contains(name);
        path += defined ? percent_encode(value, plain) : value;
        substituted = substituted || defined;
        return true;
      });
  if (substituted && !text.starts_with("//") && take_scheme(text).empty()) {
    if (!path.starts_with('/')) path.insert(0, 1, '/');
    protect_double_slash(path);
  }
  return path;
}

}  // namespace probekit::detail::http
