#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/net/route.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/substitution.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL std::string join_host_port(std::string_view host, std::string_view port) {
  const bool brackets = host.find(':') != std::string_view::npos;
  return concat({brackets ? "[" : "", host, brackets ? "]:" : ":", port});
}

PROBEKIT_DECL std::string Route::shown() const {
  if (is_secret()) return extras->shown;
  if (!unix_path().empty()) return extras->unix_path;
  return join_host_port(host, std::to_string(port));
}

PROBEKIT_DECL NetworkDestination Route::destination() const {
  return {host, port, TlsSlotAccess::fill(tls), shown()};
}

PROBEKIT_DECL void Route::aim_at(const NetworkDestination& to) {
  host = to.host;
  port = to.port;
  tls = TlsSlotAccess::provider(to.tls);
}

PROBEKIT_DECL std::shared_ptr<const Route> Route::redirected(const NetworkDestination& to) const {
  auto route = std::make_shared<Route>(*this);
  route->aim_at(to);
  if (!to.name.empty() && to.host != host) {
    auto hidden = std::make_shared<RouteExtras>(extras ? *extras : RouteExtras{});
    hidden->shown = to.name;
    route->extras = std::move(hidden);
  }
  return route;
}

inline Result invalid_port(std::string_view shown) {
  return no_verdict(Reason::unknown_port, {"invalid port number: ", shown});
}

constexpr bool is_port(int number) noexcept { return number >= 1 && number <= 65'535; }

/// The number of a named port, as the kubelet finds it: among the names, then as digits.
inline Expected<std::uint16_t, Result> find_port(const Port& port, const Target& target) {
  if (port.name().empty()) return invalid_port(std::to_string(port.number()));
  Substitution substitution{target};
  const std::string name = substitution.value(port.name());
  if (const auto& error = substitution.error()) return *error;
  const auto named = target.ports.find(name);
  const auto number = named != target.ports.end() ? named->second : parse_number<int>(name);
  if (number && is_port(*number)) return static_cast<std::uint16_t>(*number);
  const std::string shown = substitution.shown(port.name());
  if (number) return invalid_port(shown);
  return no_verdict(Reason::unknown_port, {"port ", quote(shown), " not found"});
}

inline Expected<std::uint16_t, Result> resolve_port(const Port& port, const Target& target) {
  if (is_port(port.number())) return static_cast<std::uint16_t>(port.number());
  return find_port(port, target);
}

/// What messages call a route that was made from these fields; empty if it holds no secret.
inline std::string disguise(const Target& target, const Route& route, std::string_view host,
                            const Port& port, std::string_view unix_path, bool over_tcp) {
  const Substitution substitution{target};
  const auto is_secret = [&](std::string_view text) {
    return substitution.shown(text) != Substitution{target}.value(text);
  };
  if (!over_tcp) return is_secret(unix_path) ? substitution.shown(unix_path) : std::string{};
  const bool secret_host = is_secret(host) && !Substitution{target}.value(host).empty();
  const bool secret_port = is_secret(port.name());
  if (!secret_host && !secret_port) return {};
  return join_host_port(secret_host ? substitution.shown(host) : route.host,
                        secret_port ? substitution.shown(port.name()) : std::to_string(route.port));
}

PROBEKIT_DECL Expected<Route, Result> make_route(const Setup& setup, const RouteSettings& settings,
                                                 const Port& default_port) {
  const Target& target = setup.target;
  const auto& [dialer, host, given_port, tls, options] = settings;
  const Port& port = given_port != Port{} ? given_port : default_port;
  Substitution substitution{target};
  Route route{.host = substitution.value(host),
              .tls = TlsSlotAccess::provider(tls),
              .family = options.family,
              .close_by_reset = options.close_by_reset,
              .insists_on_tls = static_cast<bool>(tls)};
  RouteExtras extras{dialer, substitution.value(options.unix_path), {}};
  if (const auto& error = substitution.error()) return *error;
  if (options.keep_alive && setup.role == Role::probe) {
    if (options.max_age <= Duration::zero()) {
      return no_verdict(Reason::invalid_setup, {"a kept connection's max_age must be positive"});
    }
    extras.max_age = options.max_age;
    if (setup.notes != nullptr) setup.notes->keeps_connections = true;
  }

  const bool over_tcp = extras.unix_path.empty();
  if (over_tcp || port != Port{}) {
    const auto number = resolve_port(port, target);
    if (!number) return number.error();
    route.port = *number;
  }
  if (route.host.empty()) route.host = target.address;
  if (!target.secrets.empty()) {
    extras.shown = disguise(target, route, host, port, options.unix_path, over_tcp);
  }
  if (extras.dialer || !over_tcp || !extras.shown.empty() || options.keep_alive) {
    route.extras = std::make_shared<const RouteExtras>(std::move(extras));
  }
  return route;
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
