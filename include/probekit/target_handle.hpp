#pragma once

#include <memory>
#include <utility>

#include <probekit/detail/async/asio_namespace.hpp>
#include <probekit/detail/monitor/handle_state.hpp>
#include <probekit/result.hpp>

// Include monitor.hpp for the Monitor that gives these out.

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

class Monitor;

/// One target of a `Monitor`, for code that runs at each request. Its members are safe from any
/// number of threads. It follows its target through `replace` and restarts. Once the target is
/// removed, or the monitor or its context destroyed, it is never ready again, even if the name is
/// added anew.
class TargetHandle {
 public:
  /// The handle of no target, which is never ready.
  TargetHandle() = default;

  /// As `TargetSnapshot::ready`, with one atomic load. It may be ahead of the callbacks.
  [[nodiscard]] bool ready() const noexcept { return state_ && state_->ready(); }

  /// Counts the result of a real request toward the thresholds of the readiness probe. A success
  /// on a ready target takes no lock. False if the target is gone or has no readiness probe.
  ///
  /// A report is ignored if it is unknown, or if the probe may not run yet or the target is
  /// ejected. A success does not undo a failure of the probe's latest attempt, since a server that
  /// is draining still answers requests. An exception from the policy propagates from here.
  bool report(const Result& result) const {
    if (!state_) return false;
    return (result && state_->defer_success()) || state_->report(result);
  }

 private:
  friend class Monitor;

  explicit TargetHandle(std::shared_ptr<detail::monitoring::HandleState> state) noexcept
      : state_{std::move(state)} {}

  std::shared_ptr<detail::monitoring::HandleState> state_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
