#pragma once

#include <string_view>
#include <utility>

#include <probekit/detail/database/postgres.hpp>
#include <probekit/detail/net/network_plan.hpp>
#include <probekit/postgres.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck prepare_postgres(const Setup& setup, RouteSettings settings,
                                             std::string_view user, std::string_view database) {
  // TLS begins part-way, so it is for the conversation, and the route is in clear text.
  const postgres::Protocol protocol{user, database, std::exchange(settings.tls, {})};
  return prepare_network(setup, settings, protocol);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
