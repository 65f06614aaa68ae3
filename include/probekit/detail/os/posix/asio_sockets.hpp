#pragma once

#include <system_error>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// An errno as Asio reports it.
inline AsioErrorCode errno_code(int number) noexcept {
  return {number, asio::error::get_system_category()};
}

/// The errno that `error` stands for; 0 if it is none of the system's.
inline int errno_in(std::error_code error) noexcept {
  const std::error_code of_asio = errno_code(error.value());
  const bool is_errno = error == of_asio || error.category() == std::system_category() ||
                        error.category() == std::generic_category();
  return is_errno ? error.value() : 0;
}

/// Empty if it is closed.
template <class Socket>
Descriptor take_socket(Socket& socket) {
  AsioErrorCode closed;
  return Descriptor{socket.release(closed)};
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
