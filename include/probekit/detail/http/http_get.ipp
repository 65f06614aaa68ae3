#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/http/exchange.hpp>
#include <probekit/detail/http/make_plan.hpp>
#include <probekit/detail/net/network_plan.hpp>
#include <probekit/http_get.hpp>
#include <probekit/strategy.hpp>
#include <probekit/tls.hpp>

namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE {

inline RequestRole request_role(Role role, const Options& options) {
  if (role == Role::probe) return RequestRole::probe;
  const bool reads = !options.expect_body.empty() || options.max_body_size != max_output_size;
  return reads ? RequestRole::reading_hook : RequestRole::hook;
}

struct Exchanges {
  Plan plan;

  Exchange operator()() const { return Exchange{plan}; }
};

struct Protocol {
  const Settings& settings;

  int default_port() const noexcept { return settings.scheme == Scheme::https ? 443 : 80; }

  Expected<Exchanges, Result> prepare(const Setup& setup, NetworkDestination& to) const {
    // The kubelet's TLS. Never destroyed: a thread may outlive main.
    static const TlsSlot& unverified = *new TlsSlot(Tls{});
    const std::uint16_t named_port = settings.port != Port{} ? to.port : std::uint16_t{0};
    auto plan = make_plan(settings, setup.target, {to.host, named_port},
                          request_role(setup.role, settings.options));
    if (!plan) return plan.error();
    plan->insists_on_tls = static_cast<bool>(to.tls);
    plan->tls = to.tls ? to.tls : unverified;
    to.host = to_ascii_name(to.host);
    if (settings.scheme == Scheme::https) to.tls = plan->tls;
    return Exchanges{std::move(*plan)};
  }
};

Expected<UrlParts> split_url(std::string_view url) { return split_url_template(url); }

PreparedCheck prepare(const Setup& setup, const RouteSettings& route, const Settings& settings) {
  return prepare_network(setup, route, Protocol{settings});
}

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE
