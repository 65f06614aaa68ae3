#pragma once

#include <system_error>

#include <probekit/detail/net/any_dialer.hpp>
#include <probekit/detail/net/dialer_category.hpp>
#include <probekit/detail/net/socket_calls.hpp>
#include <probekit/detail/os/asio_sockets.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Result dialer_fault(std::error_code error, const Endpoint& remote) {
  if (DialerCategory::marks(error)) {
    const std::error_code cause = DialerCategory::cause_of(error);
    const int number = errno_in(cause);
    return no_verdict(is_shortage(number) ? Reason::out_of_resources : Reason::agent_error,
                      {"dialer: ", number != 0 ? error_text(number) : cause.message()});
  }
  const int number = errno_in(error);
  return number != 0 ? connect_fault(number, remote)
                     : target_fault(Reason::unreachable, {error.message()});
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
