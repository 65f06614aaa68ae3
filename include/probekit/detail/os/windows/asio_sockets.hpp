#pragma once

#include <memory>
#include <system_error>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/windows/descriptor.hpp>
#include <probekit/detail/os/windows/errors.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// An errno as Asio reports it.
inline AsioErrorCode errno_code(int number) noexcept {
  for (const KnownError& known : known_errors) {
    if (known.number == number) {
      return {static_cast<int>(known.code), asio::error::get_system_category()};
    }
  }
  if (number != 0 && (number & other_error) == 0) {
    return std::error_code{number, std::generic_category()};
  }
  return {number & ~other_error, asio::error::get_system_category()};
}

/// The errno that `error` stands for; 0 if it is none of the system's.
inline int errno_in(std::error_code error) noexcept {
  if (error.category() == std::generic_category()) return error.value();
  const std::error_code of_asio = AsioErrorCode{error.value(), asio::error::get_system_category()};
  const bool is_windows = error == of_asio || error.category() == std::system_category();
  return is_windows ? errno_of(static_cast<DWORD>(error.value())) : 0;
}

/// Empty if it is closed. `Socket` is the one that `Pollable` waits on.
template <class Socket>
Descriptor take_socket(Socket& socket) {
  if (!socket.is_open()) return {};
  const SOCKET native = socket.native_handle();
  return Descriptor{native, std::make_shared<Socket>(std::move(socket))};
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
