#pragma once

#include <probekit/duration.hpp>

namespace probekit::detail::monitoring {

/// The time of something that is not going to happen.
inline constexpr TimePoint never = (TimePoint::max)();

/// A fixed-rate series of ticks. It moves by whole periods only, so it cannot drift.
class Ticker {
 public:
  Ticker(TimePoint first, Duration period) noexcept : next_{first}, period_{period} {}

  [[nodiscard]] TimePoint next() const noexcept { return next_; }
  [[nodiscard]] Duration period() const noexcept { return period_; }

  /// Drops every tick up to and including `time`.
  void skip_through(TimePoint time) noexcept {
    if (next_ <= time) next_ += ((time - next_) / period_ + 1) * period_;
  }

  /// Drops every tick before `time`.
  void skip_before(TimePoint time) noexcept { skip_through(time - Duration{1}); }

  /// Moves to the first tick after `time`, also bringing back ticks that were dropped.
  void seek_after(TimePoint time) noexcept {
    if (next_ > time) next_ -= (next_ - time) / period_ * period_;
    skip_through(time);
  }

  /// Goes on at `period`, counted from the last tick before `now`. A tick that is due stays so.
  void retune(Duration period, TimePoint now) noexcept {
    if (next_ > now) {
      seek_after(now);
      next_ -= period_;
      period_ = period;
      skip_through(now);
    }
    period_ = period;
  }

 private:
  TimePoint next_;
  Duration period_;
};

}  // namespace probekit::detail::monitoring
