#pragma once

#include <algorithm>
#include <string>

#include <probekit/detail/attempt/blocking_attempt.hpp>
#include <probekit/detail/net/address.hpp>
#include <probekit/detail/net/lookup.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/dns_lookup.hpp>
#include <probekit/substitution.hpp>

namespace probekit::detail::dns::inline PROBEKIT_ASIO_NAMESPACE {

struct Judge {
  /// The name, for messages.
  std::string shown;
  IpFamily family;

  Result operator()(const LookupResult& found) const {
    const auto suits = [this](const IpAddress& address) { return address.belongs_to(family); };
    if (found && std::any_of(found->begin(), found->end(), suits)) return Result::success();
    Result fault =
        found ? target_fault(Reason::name_not_found, {"no suitable address found"}) : found.error();
    fault.message = concat({"lookup ", shown, ": ", fault.message});
    return fault;
  }
};

}  // namespace probekit::detail::dns::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck DnsLookup::prepare(const Setup& setup) const {
  Substitution substitution{setup.target};
  const std::string name = host.empty() ? setup.target.address : substitution.value(host);
  if (const auto& error = substitution.error()) return detail::unworkable(setup, *error);
  if (name.empty() || name.find('\0') != std::string::npos) {
    return detail::unworkable(
        setup, Result::unknown(Reason::invalid_setup, "the name is empty, or has a NUL byte"));
  }
  const detail::dns::Judge judge{host.empty() ? name : substitution.shown(host), family};
  if (const auto fixed = detail::fixed_addresses(name); !fixed.empty()) {
    return detail::always(judge(fixed));
  }
  return [name, judge](const Attempt& attempt) {
    const auto& service = detail::service_of<detail::LookupService>(attempt.get_executor());
    detail::attempt_blocking_call<detail::LookupResult>(
        attempt, name, service.resolver,
        [attempt, judge, started = attempt.now()](const detail::LookupResult& found) {
          Result result = judge(found);
          result.timings.lookup = attempt.now() - started;
          return result;
        });
  };
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
