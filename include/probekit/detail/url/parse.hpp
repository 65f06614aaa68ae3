#pragma once

// Takes apart the URL of a probe. No error quotes it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/http/url_template.hpp>
#include <probekit/detail/url/connection_string.hpp>
#include <probekit/detail/url/parts.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>

namespace probekit::detail::url {

struct KnownScheme {
  std::string_view written;
  std::string_view usual;
  Kind kind;
};

inline constexpr auto known_schemes = std::to_array<KnownScheme>({
    {"http", "http", Kind::http},
    {"https", "https", Kind::http},
    {"grpc", "grpc", Kind::grpc},
    {"tcp", "tcp", Kind::tcp},
    {"unix", "unix", Kind::unix_socket},
    {"file", "file", Kind::file},
    {"dns", "dns", Kind::dns},
    {"postgres", "postgres", Kind::postgres},
    {"postgresql", "postgres", Kind::postgres},
    {"mysql", "mysql", Kind::mysql},
    {"mysql2", "mysql", Kind::mysql},
    {"mariadb", "mysql", Kind::mysql},
    {"redis", "redis", Kind::redis},
    {"rediss", "rediss", Kind::redis},
    {"valkey", "redis", Kind::redis},
    {"valkeys", "rediss", Kind::redis},
});

/// Null if there is none. An SQL driver's name, as in `jdbc:mysql` or `postgresql+asyncpg`, changes
/// nothing for the server; what follows `redis+` would.
inline const KnownScheme* find_scheme(std::string_view written) {
  const std::string lower = lower_case(written);
  std::string_view name = std::string_view{lower}.substr(lower.starts_with("jdbc:") ? 5 : 0);
  name = name.substr(0, name.find('+'));
  for (const KnownScheme& scheme : known_schemes) {
    const bool is_sql = scheme.kind == Kind::postgres || scheme.kind == Kind::mysql;
    if (scheme.written == (is_sql ? name : lower)) return &scheme;
  }
  return nullptr;
}

inline Error refuse_login(const Parts& parts) {
  return Error{concat({parts.scheme, ":// takes no user name or password"})};
}

inline Expected<void> parse_local(std::string_view text, Parts& parts) {
  parts.shown = text;
  if (find_outside_references(text, "?#") != npos) {
    return Error{concat({parts.scheme, ":// takes no query; in a path, write ? as %3F, # as %23"})};
  }
  if (find_outside_references(cut(cut(text, "/").first, ":").second, "@") != npos) {
    return refuse_login(parts);
  }
  parts.path = decode(text.substr(text.starts_with("localhost/") ? 9 : 0));
  if (parts.path.empty()) return Error{"it needs a path"};
  return {};
}

/// Those that spell their host, port and path as HTTP does.
inline Expected<void> parse_network(std::string_view text, Parts& parts) {
  // As gRPC writes a name.
  if (parts.kind == Kind::dns && text.starts_with('/')) text.remove_prefix(1);
  const std::size_t end = (std::min)(find_outside_references(text, "/?#"), text.size());
  const std::size_t host = mask_references(text).rfind('@', end) + 1;
  if (host > 1 && parts.kind != Kind::http) return refuse_login(parts);
  parts.shown = text.substr(host);
  auto server = parse_server(text.substr(host, end - host));
  if (!server) return server.error();
  const auto path = http::path_template(text.substr(end));
  if (!path) return path.error();
  if (parts.kind == Kind::dns && server->port != Port{}) return Error{"dns:// takes no port"};
  if ((parts.kind == Kind::tcp || parts.kind == Kind::dns) && *path != "/") {
    return Error{concat({parts.scheme, ":// takes no path"})};
  }
  if (parts.kind == Kind::grpc && path->find_first_of("?#") != npos) {
    return Error{"grpc:// takes no query"};
  }
  parts.path = path->substr(1);
  parts.servers.push_back(*std::move(server));
  return {};
}

/// Whether it ends as `HOST:PORT` does, and has none of a URL's other parts.
inline bool is_bare_address(std::string_view text) {
  const std::string mask = mask_references(text);
  const std::size_t colon = mask.find_last_not_of("0123456789$");
  return colon != npos && mask[colon] == ':' && mask.find_first_of("/?#@= ") == npos;
}

inline Expected<Parts> parse(std::string_view text) {
  Parts parts;
  const std::size_t mark = text.find("://");
  if (const KnownScheme* scheme = mark == npos ? nullptr : find_scheme(text.substr(0, mark))) {
    parts.kind = scheme->kind;
    parts.scheme = scheme->usual;
    text.remove_prefix(mark + 3);
  } else if (!is_bare_address(text)) {
    return Error{
        "a URL begins with http://, https://, grpc://, tcp://, unix://, postgres://, mysql://, "
        "redis://, rediss://, file:// or dns://, or is HOST:PORT"};
  }
  // A URL from a file or a Secret often ends in one, which would change its last option.
  if (parts.kind != Kind::http && std::any_of(text.begin(), text.end(), http::is_control_byte)) {
    return Error{"it has a line end, or another control character"};
  }
  const bool is_local = parts.kind == Kind::file || parts.kind == Kind::unix_socket;
  const auto parse_other = is_local ? parse_local : parse_network;
  const auto done = (is_database(parts.kind) ? parse_database : parse_other)(text, parts);
  if (!done) return done.error();
  return parts;
}

/// `text` without whatever is, or could be, a password.
inline std::string name_of(std::string_view text, const Expected<Parts>& parts) {
  const std::size_t mark = mask_references(text).find("://");
  const std::string_view front = text.substr(0, mark == npos ? 0 : mark + 3);
  if (parts) return concat({front, parts->shown});
  const KnownScheme* const scheme = mark == npos ? nullptr : find_scheme(text.substr(0, mark));
  const bool has_no_login = text.find_first_of("@=") == npos;
  if (has_no_login && (scheme == nullptr || !is_database(scheme->kind))) return std::string{text};
  return concat({front.find_first_of("@=") == npos ? front : "", "..."});
}

}  // namespace probekit::detail::url
