#pragma once

// URLs as Go's net/url reads them. It differs from both RFC 3986 and the browsers' rules, and it
// decides which requests the kubelet sends and which redirects it follows.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/http/host.hpp>
#include <probekit/detail/http/percent.hpp>
#include <probekit/error.hpp>

namespace probekit::detail::http {

struct Url {
  std::string scheme{};                // lower case; empty in a relative reference
  std::string opaque{};                // the "b" of "a:b", which has neither host nor path
  std::optional<std::string> login{};  // "user:password", decoded
  std::string host{};                  // "name[:port]", decoded
  std::string path{};                  // encoded
  std::optional<std::string> query{};  // as written
  std::string fragment{};              // encoded

  [[nodiscard]] std::string_view hostname() const { return split_host(host).name; }
  [[nodiscard]] bool secure() const { return scheme == "https"; }

  // Nothing if it is out of range.
  [[nodiscard]] std::optional<std::uint16_t> port() const {
    const std::string_view digits = split_host(host).port;
    if (digits.empty()) return static_cast<std::uint16_t>(secure() ? 443 : 80);
    return parse_number<std::uint16_t>(digits);
  }

  [[nodiscard]] std::string request_target() const {
    return (path.starts_with('/') ? "" : "/") + path + (query ? '?' + *query : "");
  }

  // An absolute URL's text. The login is left out: this goes into messages and the Referer header.
  [[nodiscard]] std::string text() const {
    std::string out = scheme + ':' + opaque;
    if (opaque.empty()) out += "//" + percent_encode(host, plain_in::host) + path;
    if (query) out += '?' + *query;
    if (!fragment.empty()) out += '#' + fragment;
    return out;
  }

  bool operator==(const Url&) const = default;
};

// Removes "scheme:" from the front of `text`, if it is there.
inline std::string take_scheme(std::string_view& text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const auto fits = [](char c) { return is_alnum(c) || is_one_of(c, "+-."); };
  if (name.empty() || name.size() == text.size() || !is_letter(name[0]) ||
      !std::all_of(name.begin(), name.end(), fits)) {
    return {};
  }
  text.remove_prefix(name.size() + 1);
  return lower_case(name);
}

inline std::optional<std::string> parse_login(std::string_view text) {
  const auto fits = [](char c) { return is_plain(c, ":!$&'()*+,;=%@"); };
  if (!std::all_of(text.begin(), text.end(), fits)) return std::nullopt;
  return percent_decode(std::string{text} + (text.find(':') == npos ? ":" : ""));
}

inline std::optional<Error> parse_authority(std::string_view text, Url& url) {
  if (const auto at = text.rfind('@'); at != npos) {
    url.login = parse_login(text.substr(0, at));
    if (!url.login) return Error{"invalid user name or password"};
    text.remove_prefix(at + 1);
  }
  auto host = parse_host(text);
  if (!host) return host.error();
  url.host = std::move(*host);
  return std::nullopt;
}

// Reads what lies between the scheme and the query.
inline std::optional<Error> parse_hierarchy(std::string_view text, Url& url) {
  if (!text.starts_with('/') && !url.scheme.empty()) {
    url.opaque = text;
    return std::nullopt;
  }
  if (text.find(':') < text.find('/')) return Error{"colon in the first segment of the path"};
  if (text.starts_with("//") && !(url.scheme.empty() && text.starts_with("///"))) {
    const std::size_t end = (std::min)(text.find('/', 2), text.size());
    if (auto error = parse_authority(text.substr(2, end - 2), url)) return error;
    text.remove_prefix(end);
  }
  auto path = percent_normalise(text, plain_in::path);
  if (!path) return Error{"invalid escape in the path"};
  url.path = std::move(*path);
  return std::nullopt;
}

// Reads a URL or a relative reference. No error quotes the text, which may hold a password.
inline Expected<Url> parse_url(std::string_view text) {
  Url url;
  std::string_view rest = take_until(text, '#');
  auto fragment = percent_normalise(text, plain_in::fragment);
  if (!fragment) return Error{"invalid escape in the fragment"};
  url.fragment = std::move(*fragment);
  if (std::any_of(rest.begin(), rest.end(), is_control_byte)) {
    return Error{"control character in URL"};
  }
  url.scheme = take_scheme(rest);
  if (const auto mark = rest.find('?'); mark != npos) {
    url.query = rest.substr(mark + 1);
    rest = rest.substr(0, mark);
  }
  if (auto error = parse_hierarchy(rest, url)) return std::move(*error);
  return url;
}

// Go counts the nothing before the first slash as a segment, so "/..//a" comes to "/a".
inline std::string remove_dot_segments(std::string_view path) {
  if (path.empty()) return {};
  std::string out;
  for (bool last = false; !last;) {
    last = path.find('/') == npos;
    const std::string_view segment = take_until(path, '/');
    if (segment == ".." && !out.empty()) out.resize(out.rfind('/'));
    if (segment != "." && segment != "..") {
      out.append("/").append(segment);
    } else if (last || (segment == "." && out.empty())) {
      out += '/';
    }
  }
  return out.starts_with("//") ? out.substr(1) : out;
}

// The URL that `reference` names when it is found at `base`.
inline Url resolve(const Url& base, Url reference) {
  Url url = std::move(reference);
  if (url.scheme.empty() && url.host.empty() && !url.login) {
    url.host = base.host;
    url.login = base.login;
    if (url.path.empty() && !url.query) {
      url.query = base.query;
      if (url.fragment.empty()) url.fragment = base.fragment;
    }
    if (url.path.empty()) {
      url.path = base.path;
    } else if (!url.path.starts_with('/')) {
      url.path.insert(0, base.path, 0, base.path.rfind('/') + 1);
    }
  }
  if (url.scheme.empty()) url.scheme = base.scheme;
  url.path = remove_dot_segments(url.path);
  return url;
}

// The kubelet's way from a probe's fields to a URL: `path` is read as a URL of its own, or else
// taken as plain text, and then given the scheme and the host. A `port` of 0 is left out.
inline Expected<Url> probe_url(std::string_view scheme, std::string_view host, std::uint16_t port,
                               std::string_view path) {
  auto parsed = parse_url(path.empty() ? "/" : path);
  Url url = parsed ? std::move(*parsed) : Url{.path = percent_encode(path, plain_in::path)};
  url.scheme = scheme;
  if (!url.path.empty() && !url.path.starts_with('/')) url.path.insert(0, 1, '/');
  url.host.clear();
  if (!url.opaque.empty()) return url;

  std::string authority =
      host.find(':') == npos ? std::string{host} : '[' + std::string{host} + ']';
  if (port != 0) authority += ':' + std::to_string(port);
  auto checked = parse_host(percent_encode(authority, plain_in::host));
  if (!checked) return checked.error();
  url.host = std::move(*checked);
  return url;
}

}  // namespace probekit::detail::http
