#pragma once

#include <algorithm>
#include <utility>

#include <probekit/duration.hpp>
#include <probekit/lifecycle.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The kubelet's crash-loop back-off.
class CrashLoop {
 public:
  explicit CrashLoop(BackOff settings) noexcept : settings_(settings) {}

  /// The delay before the restart that follows a run of this length.
  Duration next_delay(Duration ran) noexcept {
    if (ran > settings_.reset_after) delay_ = Duration::zero();
    const Duration following = delay_ == Duration::zero()
                                   ? (std::min)(settings_.initial, settings_.max)
                                   : doubled(delay_, settings_.max);
    return std::exchange(delay_, following);
  }

 private:
  BackOff settings_;
  Duration delay_{};
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
