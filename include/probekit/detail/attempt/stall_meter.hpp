#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include <probekit/duration.hpp>

namespace probekit::detail {

/// Adds up the time for which an event loop stood still. A deadline that fires on time proves
/// nothing, since a stall may have ended just before it. So while attempts run the loop owes a
/// heartbeat many times a timeout, and a late one shows a stall.
class StallMeter {
 public:
  /// When the next heartbeat is owed.
  [[nodiscard]] TimePoint next_beat() const noexcept { return next_beat_; }

  /// Beats often enough, from `now`, for an attempt with this timeout.
  void watch(Duration timeout, TimePoint now) noexcept {
    interval_ = std::clamp(timeout / beats_per_timeout, resolution, interval_);
    next_beat_ = (std::min)(next_beat_, now + interval_);
  }

  /// Owes no heartbeat until the next `watch`.
  void rest() noexcept {
    next_beat_ = (TimePoint::max)();
    interval_ = (Duration::max)();
  }

  /// The loop has come round, no sooner than `next_beat`. Gives the stall that ends now, if there
  /// is one.
  Duration beat(TimePoint now) noexcept {
    const Duration stall = current_stall(now);
    total_ += stall;
    last_stall_ = stall;
    next_beat_ = now + interval_;
    return stall;
  }

  /// The stall that a heartbeat at `now` would show. It may have begun right after the last one.
  [[nodiscard]] Duration current_stall(TimePoint now) const noexcept {
    if (now <= next_beat_) return {};
    const Duration lateness = now - next_beat_;
    return lateness > (std::max)(interval_ / 2, resolution) ? lateness + interval_ : Duration{};
  }

  /// The longest that a stall can have kept an event waiting that is handled now. The heartbeat
  /// may be before it or after it in this turn of the loop.
  [[nodiscard]] Duration recent_stall(TimePoint now) const noexcept {
    return (std::max)(last_stall_, current_stall(now));
  }

  /// All stalls so far. The difference between two readings is the stalls between them.
  [[nodiscard]] Duration total(TimePoint now) const noexcept { return total_ + current_stall(now); }

 private:
  static constexpr int beats_per_timeout = 32;
  // Any wake-up may be this late.
  static constexpr Duration resolution = std::chrono::milliseconds{1};

  TimePoint next_beat_{(TimePoint::max)()};
  Duration interval_{(Duration::max)()};
  Duration total_{};
  Duration last_stall_{};
};

/// What a `StallMeter` shows of one try.
class TryStalls {
 public:
  TryStalls() = default;
  TryStalls(const StallMeter& meter, TimePoint now) noexcept
      : meter_{&meter}, started_{now}, total_before_{meter.total(now)} {}

  [[nodiscard]] const StallMeter& meter() const noexcept { return *meter_; }

  /// The time since the start for which the loop stood still.
  [[nodiscard]] Duration total(TimePoint now) const noexcept {
    return std::clamp(meter_->total(now) - total_before_, Duration::zero(), now - started_);
  }

  /// The longest single stall since the start.
  [[nodiscard]] Duration longest(TimePoint now) const noexcept {
    return (std::max)(longest_, (std::min)(meter_->current_stall(now), now - started_));
  }

  /// We make a move now. Gives how long our stalls may have kept the target waiting for it.
  Duration delay_of_move(TimePoint now) noexcept {
    const Duration before = std::exchange(total_at_move_, total(now));
    return std::clamp(total_at_move_ - before, Duration::zero(), meter_->recent_stall(now));
  }

  /// Notes a stall that ends now.
  void note(Duration stall, TimePoint now) noexcept {
    longest_ = (std::max)(longest_, (std::min)(stall, now - started_));
  }

  /// Set at the deadline if the strategy looked, and found that the next move was the target's.
  bool target_was_silent{false};

 private:
  const StallMeter* meter_{nullptr};
  TimePoint started_{};
  Duration total_before_{};
  Duration total_at_move_{};
  Duration longest_{};
};

}  // namespace probekit::detail
