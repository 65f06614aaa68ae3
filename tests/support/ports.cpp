#include "support/ports.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <stdexcept>

namespace support {
namespace {

union SocketAddress {
  sockaddr_un local;  // first and largest, so that {} clears everything
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

SocketAddress socket_address(const std::string& text, std::uint16_t port) {
  SocketAddress address{};
  if (text.starts_with('/') && text.size() < sizeof address.local.sun_path) {
    address.local.sun_family = AF_UNIX;
    text.copy(address.local.sun_path, text.size());
  } else if (::inet_pton(AF_INET, text.c_str(), &address.v4.sin_addr) == 1) {
    address.v4.sin_family = AF_INET;
    address.v4.sin_port = htons(port);
  } else if (::inet_pton(AF_INET6, text.c_str(), &address.v6.sin6_addr) == 1) {
    address.v6.sin6_family = AF_INET6;
    address.v6.sin6_port = htons(port);
  } else {
    throw std::invalid_argument{"not an IP address or a short absolute path: " + text};
  }
  return address;
}

Descriptor open_socket(const SocketAddress& address) {
  Descriptor socket{::socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (!socket) throw_errno("socket");
  return socket;
}

}  // namespace

Descriptor bind_socket(const std::string& address, std::uint16_t port) {
  const SocketAddress where = socket_address(address, port);
  Descriptor socket = open_socket(where);
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (::bind(socket.get(), &where.any, sizeof where.local) != 0) throw_errno("bind " + address);
  return socket;
}

Descriptor connect_socket(const std::string& address, std::uint16_t port) {
  const SocketAddress where = socket_address(address, port);
  Descriptor socket = open_socket(where);
  if (::connect(socket.get(), &where.any, sizeof where.local) != 0) return {};
  return socket;
}

std::uint16_t local_port(const Descriptor& socket) {
  SocketAddress address{};
  socklen_t size = sizeof address;
  if (::getsockname(socket.get(), &address.any, &size) != 0) throw_errno("getsockname");
  if (address.any.sa_family == AF_UNIX) return 0;
  return ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
}

RefusingPort::RefusingPort(const std::string& address) : socket_{bind_socket(address, 0)} {}

StalledPort::StalledPort(const std::string& address, std::uint16_t port)
    : listener_{bind_socket(address, port)} {
  // A backlog of zero holds one connection. Once that is queued, Linux drops every further SYN.
  if (::listen(listener_.get(), 0) != 0) throw_errno("listen");
  filler_ = connect_socket(address, local_port(listener_));
  pollfd queued{.fd = listener_.get(), .events = POLLIN, .revents = 0};
  if (!filler_ || ::poll(&queued, 1, 10'000) != 1) throw_errno("filling the backlog");
}

}  // namespace support
