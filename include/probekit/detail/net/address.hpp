#pragma once

#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/net/ip_address.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/scope_exit.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/dialer.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

using Addresses = std::vector<IpAddress>;

/// A name's addresses, or why there are none; the message is the bare cause.
using LookupResult = Expected<Addresses, Result>;

/// False if the path is too long for a socket address.
inline bool set_unix_path(Endpoint& endpoint, std::string_view path) {
  sockaddr_un address{};
  if (path.size() >= sizeof address.sun_path) return false;
  address.sun_family = AF_UNIX;
  std::copy(path.begin(), path.end(), std::begin(address.sun_path));
  const bool is_abstract = path.starts_with('@');
  if (is_abstract) address.sun_path[0] = '\0';
  endpoint = {&address, offsetof(sockaddr_un, sun_path) + path.size() + (is_abstract ? 0 : 1)};
  return true;
}

/// Asks the system's resolver, which may block for a long time.
inline LookupResult resolve_with_system(const std::string& name) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  errno = 0;
  const int status = ::getaddrinfo(name.c_str(), nullptr, &hints, &first);
  const int error = status == EAI_MEMORY ? ENOMEM : errno;
  if (status != 0) {
    // Out of descriptors, the resolver says that the name is unknown; only errno tells. EAGAIN
    // is left there by its ordinary non-blocking reads.
    if (error != EAGAIN && is_shortage(error)) {
      return no_verdict(Reason::out_of_resources, {error_text(error)});
    }
    return target_fault(Reason::name_not_found,
                        {status == EAI_NONAME ? "no such host" : ::gai_strerror(status)});
  }
  const ScopeExit release{[first] { ::freeaddrinfo(first); }};
  Addresses addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    addresses.emplace_back(entry->ai_addr, entry->ai_addrlen);
  }
  return addresses;
}

/// The addresses of an IP literal or of `localhost`, which need no resolver, and so work in an
/// image that has no /etc/hosts. Empty for any other name.
inline Addresses fixed_addresses(const std::string& host) {
  if (equals_ignoring_case(host, "localhost")) {
    return {IpAddress::parse("127.0.0.1"), IpAddress::parse("::1")};
  }
  if (const auto address = IpAddress::parse(host.c_str()); !address.empty()) return {address};
  const std::size_t percent = host.find('%');
  if (percent == std::string::npos) return {};
  const auto zoned = IpAddress::parse_zoned(host.substr(0, percent).c_str(), &host[percent + 1]);
  return zoned.empty() ? Addresses{} : Addresses{zoned};
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
