#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/net/any_conversation.hpp>
#include <probekit/detail/net/route.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

template <class P>
concept PreparesConversations =
    requires(const P& protocol, const Setup& setup, NetworkDestination& to) {
      requires ConversationSource<std::remove_cvref_t<decltype(*protocol.prepare(setup, to))>>;
      { protocol.prepare(setup, to).error() } -> std::convertible_to<Result>;
    };

/// Runs one attempt. `route` also keeps whatever `factory` and its conversations refer to.
PROBEKIT_DECL void launch_conversation(const Attempt& attempt, std::shared_ptr<const Route> route,
                                       ConversationFactory factory);

/// All that an idle network probe holds.
template <ConversationSource S>
struct NetworkPlan {
  Route route;
  S source;
};

inline void note_peer(const Setup& setup, const Route& route) {
  // A dialer may lead anywhere.
  const bool is_direct = !route.extras || !route.extras->dialer;
  if (setup.notes == nullptr || setup.notes->reach == nullptr || !is_direct) return;
  setup.notes->reach->peers.push_back(
      {route.host, route.port, std::string{route.unix_path()}, route.shown()});
}

template <ConversationSource S>
PreparedCheck network_check(const Setup& setup, Route route, S source) {
  note_peer(setup, route);
  using Plan = NetworkPlan<S>;
  return [plan = std::make_shared<const Plan>(Plan{std::move(route), std::move(source)})](
             const Attempt& attempt) {
    launch_conversation(attempt, {plan, &plan->route}, ConversationFactory{&plan->source});
  };
}

template <class P>
Port default_port_of([[maybe_unused]] const P& protocol) {
  if constexpr (requires { protocol.default_port(); }) {
    return protocol.default_port();
  } else {
    return {};
  }
}

/// The `prepare` of every network strategy.
template <class P>
  requires ConversationSource<P> || PreparesConversations<P>
PreparedCheck prepare_network(const Setup& setup, const RouteSettings& settings,
                              const P& protocol) {
  Expected<Route, Result> route = make_route(setup, settings, default_port_of(protocol));
  if (!route) return unworkable(setup, route.error());
  if constexpr (PreparesConversations<P>) {
    NetworkDestination destination = route->destination();
    auto source = protocol.prepare(setup, destination);
    if (!source) return unworkable(setup, source.error());
    route->aim_at(destination);
    return network_check(setup, std::move(*route), std::move(*source));
  } else {
    static_assert(
        !requires { &P::prepare; },
        "a protocol's prepare must be const, take (const Setup&, NetworkDestination&), and return "
        "an "
        "Expected<CONVERSATION, Result>");
    return network_check(setup, std::move(*route), protocol);
  }
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/net/network_plan.ipp>
#endif
