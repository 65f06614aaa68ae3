#pragma once

#include <netdb.h>
#include <sys/socket.h>

#include <cerrno>
#include <vector>

#include <probekit/detail/os/ip_address.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/util/scope_exit.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct Resolved {
  std::vector<IpAddress> addresses{};
  /// The errno, if this machine ran out of something.
  int shortage = 0;
  /// Otherwise, why there are no addresses; null if there are.
  const char* failure = nullptr;
};

/// It may block for a long time.
inline Resolved resolve_name(const char* name) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  errno = 0;
  const int status = ::getaddrinfo(name, nullptr, &hints, &first);
  const int error = status == EAI_MEMORY ? ENOMEM : errno;
  if (status != 0) {
    // Out of descriptors, the resolver says that the name is unknown; only errno tells. EAGAIN
    // is left there by its ordinary non-blocking reads.
    if (error != EAGAIN && is_shortage(error)) return {.shortage = error};
    return {.failure = status == EAI_NONAME ? "no such host" : ::gai_strerror(status)};
  }
  const ScopeExit release{[first] { ::freeaddrinfo(first); }};
  Resolved found;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    found.addresses.emplace_back(entry->ai_addr, entry->ai_addrlen);
  }
  return found;
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
