#pragma once

#include <algorithm>

#include <probekit/detail/state/worker_ticker.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::monitoring {

/// Adds up the time for which the event loop was not running us. A deadline that fires on time
/// proves nothing, since the stall may have ended just before it. So while attempts are in flight
/// the loop owes a heartbeat several times a timeout, and lateness of those is what is measured.
class StallMeter {
 public:
  static constexpr int beats_per_timeout = 8;
  /// A timeout is not the target's fault if the loop was stalled for over 1/4 of it.
  static constexpr int tolerated_fraction = 4;

  /// When the next heartbeat is owed.
  [[nodiscard]] TimePoint next_beat() const noexcept { return next_beat_; }

  /// All the stalled time so far, a stall that is still going on included.
  [[nodiscard]] Duration stalled(TimePoint now) const noexcept {
    return now > next_beat_ ? total_ + (now - next_beat_) : total_;
  }

  /// An attempt with this timeout is in flight.
  void watch(Duration timeout, TimePoint now) noexcept {
    const Duration interval = std::max(timeout / beats_per_timeout, shortest_interval);
    next_beat_ = std::min(next_beat_, now + interval);
  }

  /// The loop is running. No heartbeat is owed until `watch` is called again.
  void beat(TimePoint now) noexcept {
    total_ = stalled(now);
    next_beat_ = never;
  }

  static constexpr bool spoils(Duration stalled, Duration timeout) noexcept {
    return stalled > timeout / tolerated_fraction;
  }

 private:
  // Below this, the ordinary lateness of each wake-up would add up to a stall.
  static constexpr Duration shortest_interval = std::chrono::milliseconds{1};

  TimePoint next_beat_{never};
  Duration total_{};
};

}  // namespace probekit::detail::monitoring
