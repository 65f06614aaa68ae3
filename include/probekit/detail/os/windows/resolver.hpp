#pragma once

#include <vector>

#include <probekit/detail/os/ip_address.hpp>
#include <probekit/detail/os/windows/calls.hpp>
#include <probekit/detail/os/windows/errors.hpp>
#include <probekit/detail/os/windows/text.hpp>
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
  start_winsock();
  ADDRINFOW hints{};
  hints.ai_socktype = SOCK_STREAM;
  ADDRINFOW* first = nullptr;
  const int status = ::GetAddrInfoW(widen(name).c_str(), nullptr, &hints, &first);
  if (const int error = errno_of(static_cast<DWORD>(status)); is_shortage(error)) {
    return {.shortage = error};
  }
  if (status == WSAHOST_NOT_FOUND || status == WSANO_DATA) return {.failure = "no such host"};
  if (status == WSATRY_AGAIN) return {.failure = "Temporary failure in name resolution"};
  if (status != 0) return {.failure = "Non-recoverable failure in name resolution"};
  const ScopeExit release{[first] { ::FreeAddrInfoW(first); }};
  Resolved found;
  for (const ADDRINFOW* entry = first; entry != nullptr; entry = entry->ai_next) {
    found.addresses.emplace_back(entry->ai_addr, entry->ai_addrlen);
  }
  return found;
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
