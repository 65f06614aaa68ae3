#pragma once

#include <string_view>
#include <vector>

#include <probekit/detail/grpc/protocol.hpp>
#include <probekit/detail/net/network_plan.hpp>
#include <probekit/grpc.hpp>

namespace probekit::detail::grpc::inline PROBEKIT_ASIO_NAMESPACE {

PreparedCheck prepare(const Setup& setup, RouteSettings route, std::string_view service,
                      const std::vector<Header>& metadata, bool watch) {
  route.socket.keep_alive = route.socket.keep_alive || watch;
  return prepare_network(
      setup, route,
      Protocol{service, metadata, {route.host, route.port.name(), route.socket.unix_path}, watch});
}

}  // namespace probekit::detail::grpc::inline PROBEKIT_ASIO_NAMESPACE
