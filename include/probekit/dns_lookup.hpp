#pragma once

#include <string>

#include <probekit/detail/util/config.hpp>
#include <probekit/prober.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/strategy.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe that passes if the system resolves a name, as it would for any network strategy: by DNS
/// or `/etc/hosts`, say. It connects to nothing.
struct DnsLookup {
  /// The name; `$(VAR)` is expanded. Default: the target's address.
  std::string host{};
  /// Pass only on an address of this family.
  IpFamily family = IpFamily::any;

  /// A lookup changes nothing in the target; see `as_hook`.
  static constexpr Role role = Role::probe;

  /// See `Strategy`.
  PROBEKIT_DECL PreparedCheck prepare(const Setup& setup) const;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/dns/dns_lookup.ipp>
#endif
