#pragma once

#include <memory>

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
  PreparedCheck prepare(const Setup& /*setup*/) const {
    return [length = duration](const Attempt& attempt) {
      auto timer = std::make_shared<Timer>(attempt.get_executor());
      timer->expires_after(length);
      timer->async_wait([attempt](AsioErrorCode error) {
        if (!error) attempt.finish(Result::success());
      });
      // The slot owns the timer, which so goes when the attempt ends.
      attempt.slot().assign([timer](asio::cancellation_type) { timer->cancel(); });
    };
  }
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
