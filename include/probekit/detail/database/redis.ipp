#pragma once

#include <string_view>

#include <probekit/detail/database/redis.hpp>
#include <probekit/detail/net/network_plan.hpp>
#include <probekit/redis.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck prepare_redis(const Setup& setup, const RouteSettings& settings,
                                          std::string_view user, std::string_view password) {
  return prepare_network(setup, settings, redis::Protocol{user, password});
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
