#pragma once

// POSIX does not say who listens, so no listener is ever known to be another's.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/types.h>

#include <cerrno>
#include <cstdint>
#include <vector>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/listening_socket.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

/// What `claim_port` holds.
using PortClaim = Descriptor;

inline std::vector<ListeningSocket> all_listeners() { return {}; }

inline std::vector<pid_t> holders_of(const ListeningSocket& /*listener*/) { return {}; }

inline bool is_in_our_cgroup(pid_t /*pid*/) noexcept { return false; }

/// The claim is a UDP port. It has another number, since the server may want its own for UDP too.
inline int claim_port(std::uint16_t port, Descriptor& claim) noexcept {
  constexpr std::uint16_t distance = 18'000;
  if (const int error = open_socket(AF_INET, SOCK_DGRAM, claim)) return error;
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port + distance));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const auto* const name = reinterpret_cast<const sockaddr*>(&address);
  return ::bind(claim.get(), name, sizeof address) == 0 ? 0 : errno;
}

}  // namespace probekit::detail
