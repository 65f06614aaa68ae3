#pragma once

#include <string>

#include <probekit/detail/net/network_plan.hpp>
#include <probekit/detail/tcp/protocol.hpp>
#include <probekit/tcp_socket.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck prepare_tcp(const Setup& setup, const RouteSettings& settings,
                                        const std::string& send, const Match& expect) {
  return prepare_network(setup, settings, tcp::Protocol{send, expect});
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
