#pragma once

#include <algorithm>
#include <chrono>

#include <probekit/detail/state/worker_ticker.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::monitoring {

/// Adds up the time for which the event loop stood still during one try. A deadline that fires on
/// time proves nothing, since the stall may have ended just before it. So the loop owes a
/// heartbeat several times a timeout, and the lateness of those is what is measured.
class StallMeter {
 public:
  StallMeter() = default;
  StallMeter(Duration timeout, TimePoint now) noexcept : timeout_{timeout}, started_{now} {}

  [[nodiscard]] Duration timeout() const noexcept { return timeout_; }
  [[nodiscard]] Duration stalled() const noexcept { return stalled_; }

  /// The latest time for the heartbeat that follows one at `now`.
  [[nodiscard]] TimePoint next_beat(TimePoint now) const noexcept {
    return now + std::max(timeout_ / beats_per_timeout, resolution);
  }

  /// The loop is running at `now`, and owed a heartbeat at `owed`.
  void beat(TimePoint owed, TimePoint now) noexcept {
    const TimePoint since = std::max(owed, started_);
    if (now > since && now - since > std::max(timeout_ / busy_fraction, resolution)) {
      stalled_ += now - since;
    }
  }

  /// Whether a timeout of this try says nothing about the target.
  [[nodiscard]] bool is_spoilt() const noexcept { return stalled_ > timeout_ / tolerated_fraction; }

 private:
  static constexpr int beats_per_timeout = 8;
  static constexpr int tolerated_fraction = 4;
  // A loop that comes round this often is only busy, and still serves the few steps of a try.
  // If that lateness added up, a loaded agent would never find a hung target.
  static constexpr int busy_fraction = 16;
  // Any wake-up may be this late.
  static constexpr Duration resolution = std::chrono::milliseconds{1};

  Duration timeout_{};
  TimePoint started_{};
  Duration stalled_{};
};

}  // namespace probekit::detail::monitoring
