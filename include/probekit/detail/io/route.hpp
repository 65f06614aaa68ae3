#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/substitute.hpp>
#include <probekit/detail/text.hpp>
#include <probekit/dialer.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/target.hpp>

namespace probekit::detail {

/// "host:port", with brackets round an IPv6 literal.
inline std::string join_host_port(std::string_view host, std::string_view port) {
  const bool brackets = host.find(':') != std::string_view::npos;
  std::string text = brackets ? "[" : "";
  return text.append(host).append(brackets ? "]:" : ":").append(port);
}

/// What few routes have; kept apart so that an idle probe is small.
struct RouteExtras {
  AnyDialer dialer;
  std::string unix_path;
  /// What messages call the address, when the real one holds a secret.
  std::string shown;
};

/// Where to connect, and how, with everything expanded. A redirect copies it and changes a part.
struct Route {
  /// A name or an IP literal, without brackets.
  std::string host;
  /// Null for clear text.
  std::shared_ptr<const TlsProvider> tls;
  std::shared_ptr<const RouteExtras> extras;
  std::uint16_t port = 0;
  IpFamily family = IpFamily::any;
  bool close_by_reset = false;

  std::string_view unix_path() const noexcept {
    return extras ? std::string_view{extras->unix_path} : std::string_view{};
  }

  bool is_secret() const noexcept { return extras && !extras->shown.empty(); }

  /// "host:port" or the socket's path, for messages.
  std::string shown() const {
    if (is_secret()) return extras->shown;
    if (!unix_path().empty()) return extras->unix_path;
    return join_host_port(host, std::to_string(port));
  }
};

/// The number of a port, as the kubelet finds it: among the names, then as digits.
inline Expected<std::uint16_t, Result> resolve_port(const Port& port, const Target& target) {
  Substitution substitution{target};
  int number = port.number();
  if (!port.name().empty()) {
    const std::string name = substitution.value(port.name());
    if (const auto& error = substitution.error()) return *error;
    const auto named = target.ports.find(name);
    const auto parsed = named != target.ports.end() ? named->second : parse_number<int>(name);
    if (!parsed) {
      return Result::unknown(Reason::unknown_port,
                             "port " + quote(substitution.shown(port.name())) + " not found");
    }
    number = *parsed;
  }
  if (number >= 1 && number <= 65'535) return static_cast<std::uint16_t>(number);
  const std::string shown =
      port.name().empty() ? std::to_string(number) : substitution.shown(port.name());
  return Result::unknown(Reason::unknown_port, "invalid port number: " + shown);
}

/// The route that a strategy's fields give, or what each attempt must report. An empty host means
/// the target's address. With a Unix socket the port may be left out, and is then 0.
inline Expected<Route, Result> make_route(const Target& target, std::string_view host,
                                          const Port& port, const SocketOptions& options,
                                          const TlsSlot& tls, AnyDialer dialer) {
  Substitution substitution{target};
  Route route;
  route.host = substitution.value(host);
  route.tls = TlsSlotAccess::provider(tls);
  route.family = options.family;
  route.close_by_reset = options.close_by_reset;
  RouteExtras extras{std::move(dialer), substitution.value(options.unix_path), {}};
  if (const auto& error = substitution.error()) return *error;

  const bool over_tcp = extras.unix_path.empty();
  if (over_tcp || port != Port{}) {
    const auto number = resolve_port(port, target);
    if (!number) return number.error();
    route.port = *number;
  }

  std::string shown_host = substitution.shown(host);
  if (route.host.empty()) shown_host = route.host = target.address;
  const std::string shown_port = substitution.shown(port.name());
  const bool secret_port = shown_port != substitution.value(port.name());
  if (!over_tcp) {
    extras.shown = substitution.shown(options.unix_path);
    if (extras.shown == extras.unix_path) extras.shown.clear();
  } else if (secret_port || shown_host != route.host) {
    extras.shown =
        join_host_port(shown_host, secret_port ? shown_port : std::to_string(route.port));
  }
  if (extras.dialer || !over_tcp || !extras.shown.empty()) {
    route.extras = std::make_shared<const RouteExtras>(std::move(extras));
  }
  return route;
}

}  // namespace probekit::detail
