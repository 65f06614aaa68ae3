#pragma once

#include <probekit/detail/database/mysql.hpp>
#include <probekit/detail/net/network_plan.hpp>
#include <probekit/mysql.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck prepare_mysql(const Setup& setup, const RouteSettings& settings) {
  return prepare_network(setup, settings, mysql::Protocol{});
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
