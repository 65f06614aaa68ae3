#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <probekit/detail/os/descriptor.hpp>
#include <probekit/detail/os/ip_address.hpp>
#include <probekit/detail/os/resolver.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/dialer.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

using Addresses = std::vector<IpAddress>;

/// A name's addresses, or why there are none; the message is the bare cause.
using LookupResult = Expected<Addresses, Result>;

/// Asks the system's resolver, which may block for a long time.
inline LookupResult resolve_with_system(const std::string& name) {
  Resolved found = resolve_name(name.c_str());
  if (found.shortage != 0)
    return no_verdict(Reason::out_of_resources, {error_text(found.shortage)});
  if (found.failure != nullptr) return target_fault(Reason::name_not_found, {found.failure});
  return std::move(found.addresses);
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
