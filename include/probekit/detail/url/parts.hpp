#pragma once

// Takes apart the URL of a probe. Every part may still hold `$(VAR)`, and no error quotes any.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/http/url_template.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/http_options.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::url {

using http::find_outside_references;
using http::mask_references;
using http::npos;

enum class Kind : std::uint8_t { http, grpc, tcp, unix_socket, file, dns, postgres, mysql, redis };

constexpr bool is_database(Kind kind) noexcept { return kind >= Kind::postgres; }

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

struct Server {
  std::string host{};
  Port port{};
};

struct Parts {
  Kind kind = Kind::tcp;
  std::string_view scheme = "tcp";
  /// What may be shown after `://`.
  std::string shown{};
  BasicAuth login{};
  std::vector<Server> servers{};
  /// A file, a socket, a gRPC service or a database.
  std::string path{};
  /// A database's options, by their names in lower case.
  std::map<std::string, std::string, std::less<>> query{};

  std::string option(std::string_view name, std::string_view otherwise = {}) const {
    const auto found = query.find(name);
    return found == query.end() || found->second.empty() ? std::string{otherwise} : found->second;
  }
};

/// As most drivers do, it takes text that is not validly escaped as it is.
inline std::string decode(std::string_view text) {
  return http::decode_template(text).value_or(std::string{text});
}

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  const std::string mask = mask_references(text);
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, mask.find(separator, start) - start));
  }
  return pieces;
}

/// What comes before and after the first of `separators`.
inline std::pair<std::string_view, std::string_view> cut(std::string_view text,
                                                         std::string_view separators) {
  const std::size_t at = find_outside_references(text, separators);
  return {text.substr(0, at), at == npos ? "" : text.substr(at + 1)};
}

inline Expected<Server> parse_server(std::string_view text) {
  // What an unset shell variable leaves must not be taken for the scheme's own port.
  if (text.ends_with(':')) return Error{"the port is empty"};
  http::UrlParts parts;
  if (const auto done = http::split_host_and_port(text, parts); !done) return done.error();
  return Server{std::move(parts.host), std::move(parts.port)};
}

inline Expected<Port> parse_port(std::string_view text) {
  if (text.empty()) return Port{};
  const auto server = parse_server(concat({"host:", text}));
  if (!server) return server.error();
  return server->port;
}

/// A database's host may be left out, or be an escaped folder.
inline Expected<Server> parse_database_server(std::string_view text) {
  // As Go's MySQL driver writes it.
  if (text.starts_with("tcp(") && text.ends_with(')')) text = text.substr(4, text.size() - 5);
  const auto [host, port_text] = cut(text, ":");
  std::string folder = decode(host);
  if (text.ends_with(':') || !(host.empty() || folder.starts_with('/'))) return parse_server(text);
  const auto port = parse_port(port_text);
  if (!port) return port.error();
  return Server{std::move(folder), *port};
}

/// libpq's `host` and `port` options, which are lists and come before those of the authority.
inline Expected<void> apply_server_options(Parts& parts) {
  if (const std::string hosts = parts.option("host"); !hosts.empty()) {
    const Port port = parts.servers.front().port;
    parts.servers.clear();
    for (const auto host : split(hosts, ',')) parts.servers.push_back({std::string{host}, port});
  }
  const std::string port_list = parts.option("port");
  const auto ports = split(port_list, ',');
  for (std::size_t i = 0; i < parts.servers.size(); ++i) {
    const auto port = parse_port(ports[std::min(i, ports.size() - 1)]);
    if (!port) return port.error();
    if (*port != Port{}) parts.servers[i].port = *port;
  }
  return {};
}

/// Where a login's `@` is. Passwords are often left unescaped, so it is the last one that is not in
/// an option's value.
inline std::size_t end_of_login(std::string_view text) {
  const std::string mask = mask_references(text);
  return mask.rfind('@', mask.find('=', mask.find('?')));
}

inline Expected<void> parse_database(std::string_view text, Parts& parts) {
  if (const std::size_t at = end_of_login(text); at != npos) {
    const auto [user, password] = cut(text.substr(0, at), ":");
    parts.login = {decode(user), decode(password)};
    // To redis-cli, a login of one word is a password.
    if (parts.kind == Kind::redis && user.size() == at) {
      std::swap(parts.login.user, parts.login.password);
    }
    text.remove_prefix(at + 1);
  }
  // Some JDBC drivers begin their options with a semicolon, and some users with an ampersand.
  const auto [location, query] = cut(cut(text, "#").first, "?;&");
  const auto [authority, path] = cut(location, "/");
  if (find_outside_references(authority, "=") != npos) return Error{"options must follow a ?"};
  parts.shown = location;
  parts.path = decode(path);
  for (const std::string_view option : split(query, '&')) {
    const auto [name, value] = cut(option, "=");
    parts.query[lower_case(name)] = decode(value);
  }
  for (const std::string_view item : split(authority, ',')) {
    auto server = parse_database_server(item);
    if (!server) return server.error();
    parts.servers.push_back(*std::move(server));
  }
  return parts.kind == Kind::postgres ? apply_server_options(parts) : Expected<void>{};
}

inline Expected<void> parse_local(std::string_view text, Parts& parts) {
  parts.shown = text;
  if (find_outside_references(text, "?#") != npos) {
    return Error{concat({parts.scheme, ":// takes no query; in a path, write ? as %3F, # as %23"})};
  }
  parts.path = decode(text.substr(text.starts_with("localhost/") ? 9 : 0));
  if (parts.path.empty()) return Error{"it needs a path"};
  return {};
}

/// Those that spell their host, port and path as HTTP does.
inline Expected<void> parse_network(std::string_view text, Parts& parts) {
  // As gRPC writes a name.
  if (parts.kind == Kind::dns && text.starts_with('/')) text.remove_prefix(1);
  const std::size_t end = std::min(find_outside_references(text, "/?#"), text.size());
  const std::size_t host = mask_references(text).rfind('@', end) + 1;
  if (host > 1 && parts.kind != Kind::http) {
    return Error{concat({parts.scheme, ":// takes no user name or password"})};
  }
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
  const bool is_local = parts.kind == Kind::file || parts.kind == Kind::unix_socket;
  const auto parse_other = is_local ? parse_local : parse_network;
  const auto done = (is_database(parts.kind) ? parse_database : parse_other)(text, parts);
  if (!done) return done.error();
  return parts;
}

/// `text` without whatever is, or could be, a password.
inline std::string name_of(std::string_view text, const Expected<Parts>& parts) {
  const std::size_t mark = text.find("://");
  const std::string_view front = text.substr(0, mark == npos ? 0 : mark + 3);
  if (parts) return concat({front, parts->shown});
  const KnownScheme* const scheme = mark == npos ? nullptr : find_scheme(text.substr(0, mark));
  const bool has_no_login = text.find_first_of("@=") == npos;
  if (has_no_login && (scheme == nullptr || !is_database(scheme->kind))) return std::string{text};
  return concat({front.find_first_of("@=") == npos ? front : "", "..."});
}

}  // namespace probekit::detail::url
