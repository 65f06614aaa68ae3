#pragma once

#include <system_error>

#include <probekit/detail/net/any_dialer.hpp>
#include <probekit/detail/net/dialer_category.hpp>
#include <probekit/detail/net/socket_calls.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

inline bool is_errno(std::error_code error) noexcept {
  const std::error_code of_asio = errno_code(error.value());
  return error == of_asio || error.category() == std::system_category() ||
         error.category() == std::generic_category();
}

PROBEKIT_DECL Result dialer_fault(std::error_code error, const Endpoint& remote) {
  if (DialerCategory::marks(error)) {
    const std::error_code cause = DialerCategory::cause_of(error);
    const bool shortage = is_errno(cause) && is_shortage(cause.value());
    return no_verdict(shortage ? Reason::out_of_resources : Reason::agent_error,
                      {"dialer: ", is_errno(cause) ? error_text(cause.value()) : cause.message()});
  }
  return is_errno(error) ? connect_fault(error.value(), remote)
                         : target_fault(Reason::unreachable, {error.message()});
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
