#pragma once

#include <algorithm>
#include <chrono>

#include <probekit/duration.hpp>

namespace probekit::detail::monitoring {

/// Whether a monitor keeps up with its probes, and whether its loop runs at all. It reads no clock.
class Punctuality {
 public:
  [[nodiscard]] bool is_behind() const noexcept { return behind_; }
  [[nodiscard]] Duration lateness() const noexcept { return lateness_; }

  /// A probe of this period that fell due at `due` has had to wait until `now`.
  void note_wait(TimePoint due, Duration period, TimePoint now) noexcept {
    if (now - due <= (std::max)(period / 2, least_lateness)) return;
    lateness_ = (std::max)(lateness_, now - due);
    // The same probe will be late again within a period, unless the trouble is over.
    late_until_ = (std::max)(late_until_, now + std::clamp(period, shortest_calm, longest_calm));
  }

  /// Settles `is_behind`, and says whether it has changed. With nothing to probe it is false.
  bool review(bool has_work, TimePoint now) noexcept {
    if (!has_work) late_until_ = (TimePoint::min)();
    const bool was_behind = behind_;
    behind_ = now < late_until_;
    if (!behind_) lateness_ = {};
    return behind_ != was_behind;
  }

  void note_period(Duration period) noexcept {
    patience_ = std::clamp(3 * period, least_patience, patience_);
  }

  /// The loop should come round at `time`; `(TimePoint::max)()` if there is nothing to do.
  void expect_turn(TimePoint time) noexcept { turn_due_ = time; }
  void expect_turn_by(TimePoint time) noexcept { turn_due_ = (std::min)(turn_due_, time); }

  [[nodiscard]] bool expects_turn() const noexcept { return turn_due_ != (TimePoint::max)(); }

  [[nodiscard]] bool missed_turn(TimePoint now) const noexcept {
    return now > turn_due_ && now - turn_due_ > patience_;
  }

 private:
  static constexpr Duration least_lateness = std::chrono::milliseconds{250};
  static constexpr Duration shortest_calm = std::chrono::seconds{1};
  static constexpr Duration longest_calm = std::chrono::minutes{1};
  static constexpr Duration least_patience = std::chrono::seconds{1};

  TimePoint late_until_{(TimePoint::min)()};
  TimePoint turn_due_{(TimePoint::max)()};
  Duration patience_{std::chrono::seconds{10}};
  Duration lateness_{};
  bool behind_{false};
};

}  // namespace probekit::detail::monitoring
