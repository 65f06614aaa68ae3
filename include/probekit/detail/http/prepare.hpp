#pragma once

// Drives an HTTP exchange over real connections.

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <probekit/detail/http/exchange.hpp>
#include <probekit/detail/http/make_plan.hpp>
#include <probekit/detail/io/route.hpp>
#include <probekit/detail/net/network_attempt.hpp>
#include <probekit/detail/secrets.hpp>
#include <probekit/strategy.hpp>
#include <probekit/tls.hpp>

namespace probekit::detail {

struct HttpCheck {
  http::Plan plan;
  Route route;

  // The same for every HTTPS hop: the user's settings, or else the kubelet's.
  [[nodiscard]] std::shared_ptr<const TlsProvider> tls_for_https() const {
    // Never destroyed: a thread may outlive main.
    static const TlsSlot& unverified = *new TlsSlot(Tls{});
    return route.tls ? route.tls : TlsSlotAccess::provider(unverified);
  }
};

class HttpAttempt final : public NetworkAttempt {
 public:
  HttpAttempt(Attempt handle, std::shared_ptr<const HttpCheck> check)
      : NetworkAttempt{std::move(handle)}, check_{std::move(check)}, exchange_{check_->plan} {}

 private:
  void on_start() override { perform(exchange_.start()); }
  void on_connected(std::string_view protocol) override {
    perform(exchange_.on_connected(protocol));
  }
  void on_data(std::string_view bytes) override { perform(exchange_.on_data(bytes)); }

  void on_closed(std::optional<Result> fault) override {
    perform(fault ? exchange_.on_fault(std::move(*fault)) : exchange_.on_end());
  }

  Result on_deadline(Result overdue) override {
    if (overdue.status != Status::unknown) return exchange_.on_deadline();
    exchange_.on_fault(std::move(overdue));
    return exchange_.take_result();
  }

  void perform(http::Next next) {
    switch (next) {
      case http::Next::dial:
        return dial(next_route(), exchange_.alpn());
      case http::Next::read:
        return send(exchange_.output());
      case http::Next::finish:
        return finish(exchange_.take_result());
    }
  }

  [[nodiscard]] std::shared_ptr<const Route> next_route() const {
    const http::Url* const url = exchange_.destination();
    if (url == nullptr) return {check_, &check_->route};
    auto route = std::make_shared<Route>(check_->route);
    route->host = http::to_ascii_name(url->hostname());
    route->port = url->port().value_or(0);
    route->tls = url->secure() ? check_->tls_for_https() : nullptr;
    if (!check_->plan.options().may_quote() && route->host != check_->route.host) {
      RouteExtras extras = route->extras ? *route->extras : RouteExtras{};
      extras.shown = withheld;
      set_extras(*route, std::move(extras));
    }
    return route;
  }

  std::shared_ptr<const HttpCheck> check_;
  http::Exchange exchange_;
};

inline http::Manner manner_of(Role role, const http::Options& options) {
  if (role == Role::probe) return http::Manner::probe;
  return options.expect_body.empty() ? http::Manner::hook : http::Manner::reading_hook;
}

inline PreparedCheck prepare_http(const Setup& setup, const http::Settings& settings,
                                  const TlsSlot& tls, const SocketOptions& socket,
                                  AnyDialer dialer) {
  const bool secure = settings.scheme == Scheme::https;
  const bool has_port = settings.port != Port{};
  const Port port = has_port ? settings.port : Port{secure ? 443 : 80};
  auto route = make_route(setup.target, settings.host, port, socket, tls, std::move(dialer));
  if (!route) return unworkable(setup, route.error());

  auto plan = http::make_plan(settings, setup.target,
                              {route->host, has_port ? route->port : std::uint16_t{0}},
                              manner_of(setup.role, settings.options));
  if (!plan) return unworkable(setup, plan.error());
  plan->insists_on_tls = static_cast<bool>(tls);
  route->host = http::to_ascii_name(route->host);

  auto check = std::make_shared<HttpCheck>(HttpCheck{std::move(*plan), std::move(*route)});
  if (secure) check->route.tls = check->tls_for_https();
  return [shared = std::shared_ptr<const HttpCheck>{std::move(check)}](const Attempt& attempt) {
    NetworkAttempt::launch<HttpAttempt>(attempt, shared);
  };
}

}  // namespace probekit::detail
