#pragma once

#include <probekit/detail/util/config.hpp>
#include <probekit/duration.hpp>
#include <probekit/prober.hpp>
#include <probekit/strategy.hpp>
#include <probekit/timer.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A hook that waits, most often so that load balancers stop sending before the service stops.
struct Sleep {
  /// How long. Zero passes at once.
  Duration duration{};

  /// A sleep tells nothing of a target's health.
  static constexpr Role role = Role::hook;

  /// See `Strategy`.
  PROBEKIT_DECL PreparedCheck prepare(const Setup& setup) const;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/attempt/sleep.ipp>
#endif
