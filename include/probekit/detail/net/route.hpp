#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <probekit/conversation.hpp>
#include <probekit/detail/net/any_dialer.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// "host:port", with brackets round an IPv6 literal.
PROBEKIT_DECL std::string join_host_port(std::string_view host, std::string_view port);

/// What few routes have; kept apart so that an idle probe is small.
struct RouteExtras {
  AnyDialer dialer;
  std::string unix_path;
  /// What messages call the address, when the real one holds a secret.
  std::string shown;
  /// Of a kept connection. Zero if none is kept.
  Duration max_age{};
};

/// Where to connect, and how, with everything expanded.
struct Route {
  /// A name or an IP literal, without brackets.
  std::string host{};
  /// Null for clear text.
  std::shared_ptr<const TlsProvider> tls{};
  std::shared_ptr<const RouteExtras> extras{};
  std::uint16_t port = 0;
  IpFamily family = IpFamily::any;
  bool close_by_reset = false;
  /// The user gave TLS settings, so no later dial may be in clear text.
  bool insists_on_tls = false;

  std::string_view unix_path() const noexcept {
    return extras ? std::string_view{extras->unix_path} : std::string_view{};
  }

  bool is_secret() const noexcept { return extras && !extras->shown.empty(); }

  Duration max_age() const noexcept { return extras ? extras->max_age : Duration::zero(); }
  bool keeps() const noexcept { return max_age() != Duration::zero(); }

  /// Whether a connection by this route is as good as one by `other`, from which it was made.
  bool leads_to(const Route& other) const noexcept {
    return this == &other || (host == other.host && port == other.port && tls == other.tls);
  }

  /// "host:port" or the socket's path, for messages.
  PROBEKIT_DECL std::string shown() const;

  PROBEKIT_DECL NetworkDestination destination() const;

  PROBEKIT_DECL void aim_at(const NetworkDestination& to);

  PROBEKIT_DECL std::shared_ptr<const Route> redirected(const NetworkDestination& to) const;
};

/// The fields that every network strategy has, as they were written.
struct RouteSettings {
  AnyDialer dialer;
  std::string host;
  Port port;
  TlsSlot tls;
  SocketOptions socket;
};

template <class S>
  requires Dialer<decltype(S::dialer)>
RouteSettings route_settings(const S& strategy) {
  return {erase_dialer(strategy.dialer), strategy.host, strategy.port, strategy.tls,
          strategy.socket};
}

/// The route that a strategy's fields give, or what each attempt must report. An empty host means
/// the target's address. With a Unix socket the port may be left out, and is then 0.
PROBEKIT_DECL Expected<Route, Result> make_route(const Setup& setup, const RouteSettings& settings,
                                                 const Port& default_port);

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/net/route.ipp>
#endif
