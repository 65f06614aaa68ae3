#pragma once

#include <cerrno>
#include <string>
#include <string_view>

#include <probekit/detail/os/connecting.hpp>
#include <probekit/detail/os/descriptor.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/dialer.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Whose fault a failed connection is, and why.
inline Result connect_fault(int error, const Endpoint& remote) {
  const bool is_unix = is_unix_socket(remote);
  if (is_unix && error == EAGAIN) {
    return target_fault(Reason::unreachable, {"connect: the listener's backlog is full"});
  }
  const std::string cause = error_text(error);
  if (is_shortage(error) || error == EADDRINUSE ||
      (error == EADDRNOTAVAIL && has_source_address(remote))) {
    return no_verdict(Reason::out_of_resources, {"connect: ", cause});
  }
  if (error == ECONNREFUSED || (is_unix && error == ENOENT)) {
    return target_fault(Reason::refused, {"connect: ", cause});
  }
  return target_fault(error == ETIMEDOUT ? Reason::timeout : Reason::unreachable,
                      {"connect: ", cause});
}

/// Whose fault a failed read or write is, and why.
inline Result transfer_fault(std::string_view call, int error) {
  const std::string cause = error_text(error);
  if (is_shortage(error)) return no_verdict(Reason::out_of_resources, {call, ": ", cause});
  return target_fault(Reason::connection_lost, {call, ": ", cause});
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
