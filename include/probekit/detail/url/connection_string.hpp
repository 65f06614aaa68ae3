#pragma once

// Takes apart a database's URL, in the forms that drivers accept.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/url/parts.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::url {

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  const std::string mask = mask_references(text);
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, mask.find(separator, start) - start));
  }
  return pieces;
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
  if ((text.starts_with("tcp(") || text.starts_with("unix(")) && text.ends_with(')')) {
    text.remove_prefix(text.find('(') + 1);
    text.remove_suffix(1);
  }
  const auto [host, port_text] = cut(text, ":");
  std::string folder = decode(host);
  if (text.ends_with(':') || !(host.empty() || folder.starts_with('/'))) return parse_server(text);
  const auto port = parse_port(port_text);
  if (!port) return port.error();
  return Server{std::move(folder), *port};
}

inline Expected<std::vector<Server>> parse_servers(std::string_view authority) {
  std::vector<Server> servers;
  for (const std::string_view item : split(authority, ',')) {
    auto server = parse_database_server(item);
    if (!server) return server.error();
    servers.push_back(*std::move(server));
  }
  return servers;
}

/// An item of the `host` option, to which SQLAlchemy adds a port.
inline Expected<Server> parse_host_option(std::string_view item, const Port& otherwise) {
  const std::string mask = mask_references(item);
  const bool has_port = !mask.starts_with('/') && std::count(mask.begin(), mask.end(), ':') == 1;
  if (has_port) return parse_server(item);
  return Server{std::string{item}, otherwise};
}

/// libpq's `host` and `port` options, which are lists and win over the authority.
inline Expected<void> apply_server_options(Parts& parts) {
  const Server first = parts.servers.front();
  const std::string hosts =
      parts.option("host", first.host.empty() ? parts.option("hostaddr") : "");
  if (!hosts.empty()) {
    parts.servers.clear();
    for (const std::string_view item : split(hosts, ',')) {
      auto server = parse_host_option(item, first.port);
      if (!server) return server.error();
      parts.servers.push_back(*std::move(server));
    }
  }
  const std::string port_list = parts.option("port");
  const auto ports = split(port_list, ',');
  for (std::size_t i = 0; i < parts.servers.size(); ++i) {
    const auto port = parse_port(ports[(std::min)(i, ports.size() - 1)]);
    if (!port) return port.error();
    if (*port != Port{}) parts.servers[i].port = *port;
  }
  return {};
}

/// Where a login's `@` is. Passwords are often left unescaped, so it is the last one that is not in
/// an option's value.
inline std::size_t end_of_login(std::string_view text) {
  std::string mask = lower_case(mask_references(text));
  // These are options after any separator, and must not be taken for a host.
  for (const std::string_view name : {"user=", "username=", "password="}) {
    for (const std::string_view separator : {"?", "&", ";", ",", " "}) {
      mask.resize((std::min)(mask.find(concat({separator, name})), mask.size()));
    }
  }
  std::size_t query = mask.find('?');
  const bool is_in_password =
      mask.find_first_of("@/") > query && !parse_servers(text.substr(0, query));
  if (is_in_password) query = mask.find('?', mask.find('@'));
  return mask.rfind('@', mask.find('=', query));
}

inline void parse_options(std::string_view query, Parts& parts) {
  for (const std::string_view option : split(query, '&')) {
    const auto [written, value] = cut(option, "=");
    const std::string name = lower_case(written);
    std::string& kept = parts.query[name];
    // SQLAlchemy repeats `host` to make a list.
    kept = name == "host" && !kept.empty() ? concat({kept, ",", decode(value)}) : decode(value);
  }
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
  const std::string mask = mask_references(location);
  if (mask.find('=') != npos) return Error{"options must follow a ?"};
  const std::size_t slash = mask.find('/', mask.starts_with("unix(") ? mask.find(')') : 0);
  auto servers = parse_servers(location.substr(0, slash));
  if (!servers) return servers.error();
  parts.shown = location;
  parts.servers = *std::move(servers);
  if (slash != npos) parts.path = decode(location.substr(slash + 1));
  parse_options(query, parts);
  return parts.kind == Kind::postgres ? apply_server_options(parts) : Expected<void>{};
}

}  // namespace probekit::detail::url
