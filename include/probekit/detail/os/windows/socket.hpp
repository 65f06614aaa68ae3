#pragma once

// Calls on a stream socket. None blocks; each fails as its Winsock call does.

#include <algorithm>
#include <climits>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <probekit/detail/os/windows/api.hpp>
#include <probekit/detail/os/windows/calls.hpp>
#include <probekit/detail/os/windows/errors.hpp>

// It needs <winsock2.h> before it.
#include <iphlpapi.h>

namespace probekit::detail {

inline std::ptrdiff_t send_some(SOCKET socket, std::string_view bytes) noexcept {
  // Windows takes all that it is given if it has any room, and would hold it in the kernel.
  constexpr std::size_t most = 262'144;
  return ::send(socket, bytes.data(), static_cast<int>(std::min<std::size_t>(bytes.size(), most)),
                0);
}

inline std::ptrdiff_t receive_some(SOCKET socket, std::span<char> buffer) noexcept {
  const int count = ::recv(socket, buffer.data(),
                           static_cast<int>(std::min<std::size_t>(buffer.size(), INT_MAX)), 0);
  // Wine reads a reset as an orderly end, and a reply that was cut short would pass. Sending
  // nothing tells them apart.
  const bool was_reset =
      count == 0 && ::send(socket, "", 0, 0) != 0 && ::WSAGetLastError() == WSAECONNRESET;
  return was_reset ? -1 : count;
}

/// Whether the call that has just failed only has to be made again later.
inline bool would_block() noexcept { return ::WSAGetLastError() == WSAEWOULDBLOCK; }

inline void shut_down_sending(SOCKET socket) noexcept { ::shutdown(socket, SD_SEND); }

template <class Value>
void set_option(SOCKET socket, int level, int name, const Value& value) noexcept {
  ::setsockopt(socket, level, name, reinterpret_cast<const char*>(&value), sizeof value);
}

inline void send_without_delay(SOCKET socket) noexcept {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, BOOL{TRUE});
}

inline void reset_at_close(SOCKET socket, bool on = true) noexcept {
  set_option(socket, SOL_SOCKET, SO_LINGER, linger{.l_onoff = on, .l_linger = 0});
}

/// Windows binds over closed connections anyway. Its `SO_REUSEADDR` would take a port in use.
inline int reuse_address(SOCKET /*socket*/) noexcept { return 0; }

/// Gives 0 or an errno.
inline int start_listening(SOCKET socket) noexcept {
  return ::listen(socket, SOMAXCONN) == 0 ? 0 : last_error();
}

/// `family` is `AF_INET` or `AF_INET6`.
inline bool is_address_of(int family, const std::string& text) noexcept {
  in6_addr parsed{};
  return ::inet_pton(family, text.c_str(), &parsed) == 1;
}

}  // namespace probekit::detail
