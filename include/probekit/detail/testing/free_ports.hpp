#pragma once

#include <cerrno>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include <probekit/detail/net/address.hpp>
#include <probekit/detail/os/binding.hpp>
#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/listeners.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/dialer.hpp>
#include <probekit/error.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// TCP ports that nothing uses, and that no other `FreePorts` on the machine gives out while this
/// lives. A port cannot be kept bound for a server, which might not set `SO_REUSEADDR`. So it is
/// claimed by another socket, which the kernel frees at our death.
class FreePorts {
 public:
  /// Gives a port or an errno.
  Expected<std::uint16_t, int> take() {
    const unsigned start = std::random_device{}() % count;
    for (unsigned i = 0; i < count; ++i) {
      const auto port = static_cast<std::uint16_t>(first + (start + i) % count);
      PortClaim claim;
      int error = claim_port(port, claim);
      if (error == 0) error = try_bind("0.0.0.0", port);
      // Any other error means that there is no IPv6.
      if (error == 0 && try_bind("::", port) == EADDRINUSE) continue;
      if (error == EADDRINUSE) continue;
      if (error != 0) return error;
      claims_.push_back(std::move(claim));
      return port;
    }
    return EADDRINUSE;
  }

 private:
  /// Below those that the kernel picks from, for a connection or a bind to port 0.
  static constexpr unsigned first = 12'000;
  static constexpr unsigned count = 18'000;

  static int try_bind(const char* address, std::uint16_t port) {
    const Endpoint endpoint = IpAddress::parse(address).with_port(port);
    Descriptor socket;
    int error = open_socket(endpoint.protocol().family(), SOCK_STREAM, socket);
    if (error == 0) error = bind_socket(socket, endpoint);
    // Another thread's fork may keep a copy for a moment, which should be in no server's way.
    return error != 0 ? error : reuse_address(socket.get());
  }

  std::vector<PortClaim> claims_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
