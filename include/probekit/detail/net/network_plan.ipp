#pragma once

#include <memory>
#include <utility>

#include <probekit/detail/net/network_attempt.hpp>
#include <probekit/detail/net/network_plan.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL void launch_conversation(const Attempt& attempt, std::shared_ptr<const Route> route,
                                       ConversationFactory factory) {
  NetworkAttempt::launch(attempt, std::move(route), factory);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
