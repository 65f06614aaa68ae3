#pragma once

// The parts of the URL of a probe. Each may still hold `$(VAR)`.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/http/url_template.hpp>
#include <probekit/error.hpp>
#include <probekit/http_options.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::url {

using http::find_outside_references;
using http::mask_references;
using http::npos;

enum class Kind : std::uint8_t { http, grpc, tcp, unix_socket, file, dns, postgres, mysql, redis };

constexpr bool is_database(Kind kind) noexcept { return kind >= Kind::postgres; }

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

}  // namespace probekit::detail::url
