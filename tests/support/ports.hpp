#pragma once

#include <cstdint>
#include <string>

#include "support/posix.hpp"

namespace support {

/// A socket bound to an IPv4 or IPv6 address, or to a Unix path (which starts with `/`).
Descriptor bind_socket(const std::string& address, std::uint16_t port);

/// A blocking socket connected to such an address, or an empty one if the connection fails.
Descriptor connect_socket(const std::string& address, std::uint16_t port);

/// The port that a socket is bound to; zero for a Unix socket.
std::uint16_t local_port(const Descriptor& socket);

/// A port that refuses connections, and that the system gives to nobody else meanwhile. A server
/// that sets SO_REUSEADDR can still listen on it, so this is also how to get a free port safely.
class RefusingPort {
 public:
  explicit RefusingPort(const std::string& address = "127.0.0.1");

  std::uint16_t port() const { return local_port(socket_); }

 private:
  Descriptor socket_;
};

/// A port whose backlog is full, so that a connect neither succeeds nor fails.
class StalledPort {
 public:
  explicit StalledPort(const std::string& address = "127.0.0.1", std::uint16_t port = 0);

  std::uint16_t port() const { return local_port(listener_); }

 private:
  Descriptor listener_;
  Descriptor filler_;
};

}  // namespace support
