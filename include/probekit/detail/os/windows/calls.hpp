#pragma once

#include <cerrno>

#include <probekit/detail/os/windows/api.hpp>
#include <probekit/detail/os/windows/descriptor.hpp>
#include <probekit/detail/os/windows/errors.hpp>

// These need <winsock2.h> before them.
#include <afunix.h>
#include <mstcpip.h>

namespace probekit::detail {

inline constexpr bool has_abstract_sockets = false;

/// Winsock counts its users. We never leave, since a detached lookup may outlive `main`.
inline void start_winsock() noexcept {
  [[maybe_unused]] static const int started = [] {
    WSADATA data{};
    return ::WSAStartup(MAKEWORD(2, 2), &data);
  }();
}

/// Makes sure that no call blocks on a socket from elsewhere.
inline void adopt_socket(SOCKET socket) noexcept {
  u_long on = 1;
  ::ioctlsocket(socket, static_cast<long>(FIONBIO), &on);
}

/// A non-blocking socket that no child inherits.
inline int open_socket(int family, int type, Descriptor& socket) noexcept {
  start_winsock();
  const SOCKET opened =
      ::WSASocketW(family, type, 0, nullptr, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
  if (opened == INVALID_SOCKET) return last_error();
  socket.reset(opened);
  adopt_socket(opened);
  return 0;
}

/// The next client of a listening socket: non-blocking, and no child inherits it.
inline int accept_socket(SOCKET listener, Descriptor& client) noexcept {
  const SOCKET accepted = ::accept(listener, nullptr, nullptr);
  if (accepted == INVALID_SOCKET) {
    const int error = last_error();
    return error == ECONNRESET ? ECONNABORTED : error;
  }
  client.reset(accepted);
  ::SetHandleInformation(reinterpret_cast<HANDLE>(accepted), HANDLE_FLAG_INHERIT, 0);
  adopt_socket(accepted);
  return 0;
}

inline bool is_loopback(const sockaddr* address) noexcept {
  if (address->sa_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr) != 0;
  }
  return address->sa_family == AF_INET &&
         reinterpret_cast<const sockaddr_in*>(address)->sin_addr.S_un.S_un_b.s_b1 == 127;
}

/// Windows answers a refusal by trying again, for two seconds. The only way to stop that also stops
/// it from repeating a packet that was lost, so it is for loopback, which loses none.
inline void prepare_connect(SOCKET socket, const sockaddr* address) noexcept {
  if (!is_loopback(address)) return;
  TCP_INITIAL_RTO_PARAMETERS once{TCP_INITIAL_RTO_UNSPECIFIED_RTT,
                                  TCP_INITIAL_RTO_NO_SYN_RETRANSMISSIONS};
  DWORD returned = 0;
  ::WSAIoctl(socket, SIO_TCP_INITIAL_RTO, &once, sizeof once, nullptr, 0, &returned, nullptr,
             nullptr);
}

inline int begin_connect(SOCKET socket, const sockaddr* address, socklen_t size) noexcept {
  prepare_connect(socket, address);
  if (::connect(socket, address, size) == 0) return 0;
  return ::WSAGetLastError() == WSAEWOULDBLOCK ? EINPROGRESS : last_error();
}

/// How a connection is going, after at most `patience`. `WSAPoll` misses failures before 2020.
inline int connect_state(SOCKET socket, timeval patience) noexcept {
  fd_set connected{1, {socket}};
  fd_set failed{1, {socket}};
  const int ready = ::select(0, nullptr, &connected, &failed, &patience);
  if (ready <= 0) return ready == 0 ? EINPROGRESS : last_error();
  if (failed.fd_count == 0) return 0;
  DWORD code = 0;
  int size = sizeof code;
  const int status =
      ::getsockopt(socket, SOL_SOCKET, SO_ERROR, reinterpret_cast<char*>(&code), &size);
  return status == 0 ? errno_of(code) : last_error();
}

inline int connect_state(SOCKET socket, const sockaddr* /*address*/, socklen_t /*size*/) noexcept {
  return connect_state(socket, timeval{});
}

inline bool is_readable_within(SOCKET socket, timeval patience) noexcept {
  fd_set readable{1, {socket}};
  return ::select(0, &readable, nullptr, nullptr, &patience) > 0;
}

/// Winsock has no `socketpair`, so this is a connection over loopback.
inline int open_socket_pair(Descriptor& one, Descriptor& other) noexcept {
  constexpr timeval patience{.tv_sec = 5, .tv_usec = 0};
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  int size = sizeof address;
  Descriptor listener;
  if (const int error = open_socket(AF_INET, SOCK_STREAM, listener)) return error;
  if (const int error = open_socket(AF_INET, SOCK_STREAM, one)) return error;
  if (::bind(listener.get(), name, size) != 0 || ::listen(listener.get(), 1) != 0 ||
      ::getsockname(listener.get(), name, &size) != 0) {
    return last_error();
  }
  int error = begin_connect(one.get(), name, size);
  if (error == EINPROGRESS) error = connect_state(one.get(), patience);
  if (error != 0) return error == EINPROGRESS ? ETIMEDOUT : error;
  if (!is_readable_within(listener.get(), patience)) return ETIMEDOUT;
  if (const int refused = accept_socket(listener.get(), other)) return refused;
  // Another program may have got in first.
  sockaddr_in peer{};
  if (::getsockname(one.get(), name, &size) != 0 ||
      ::getpeername(other.get(), reinterpret_cast<sockaddr*>(&peer), &size) != 0) {
    return last_error();
  }
  const bool is_ours =
      peer.sin_port == address.sin_port && peer.sin_addr.s_addr == address.sin_addr.s_addr;
  return is_ours ? 0 : ECONNABORTED;
}

/// Fails if what an `io_context` needs for itself cannot be had.
inline int spare_descriptors_error() noexcept {
  Descriptor spare;
  return open_socket(AF_INET, SOCK_STREAM, spare);
}

}  // namespace probekit::detail
