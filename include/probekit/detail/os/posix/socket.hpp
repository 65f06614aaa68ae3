#pragma once

// Calls on a stream socket. None blocks or raises SIGPIPE; each fails as its system call does.

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <span>
#include <string>
#include <string_view>

#include <probekit/detail/os/calls.hpp>

namespace probekit::detail {

/// Keeps a write to a closed connection from raising SIGPIPE.
inline constexpr int quiet_send_flags = MSG_NOSIGNAL | MSG_DONTWAIT;

inline ssize_t send_some(int socket, std::string_view bytes) noexcept {
  return ::send(socket, bytes.data(), bytes.size(), quiet_send_flags);
}

inline ssize_t receive_some(int socket, std::span<char> buffer) noexcept {
  return ::recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
}

/// Whether the call that has just failed only has to be made again later.
inline bool would_block() noexcept { return errno == EAGAIN || errno == EINTR; }

/// Only Windows needs it.
inline void prepare_connect(int /*socket*/, const sockaddr* /*address*/) noexcept {}

/// Gives 0 or an errno.
inline int begin_connect(int socket, const sockaddr* address, socklen_t size) noexcept {
  return ::connect(socket, address, size) == 0 ? 0 : errno;
}

inline void shut_down_sending(int socket) noexcept { ::shutdown(socket, SHUT_WR); }

inline void send_without_delay(int socket) noexcept {
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

inline void reset_at_close(int socket, bool on = true) noexcept {
  const linger option{.l_onoff = on ? 1 : 0, .l_linger = 0};
  ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &option, sizeof option);
}

/// Gives 0 or an errno.
inline int reuse_address(int socket) noexcept {
  const int on = 1;
  return ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 ? 0 : errno;
}

/// Gives 0 or an errno.
inline int start_listening(int socket) noexcept {
  return ::listen(socket, SOMAXCONN) == 0 ? 0 : errno;
}

/// `family` is `AF_INET` or `AF_INET6`.
inline bool is_address_of(int family, const std::string& text) noexcept {
  in6_addr parsed{};
  return ::inet_pton(family, text.c_str(), &parsed) == 1;
}

/// Fails if the descriptors that an `io_context` needs for itself cannot be had.
inline int spare_descriptors_error() noexcept {
  std::array<Descriptor, 4> spare;
  const int error = open_pipe(spare[0], spare[1]);
  return error != 0 ? error : open_pipe(spare[2], spare[3]);
}

}  // namespace probekit::detail
