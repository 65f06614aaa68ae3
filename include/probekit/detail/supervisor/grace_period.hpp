#pragma once

#include <algorithm>
#include <chrono>

#include <probekit/duration.hpp>

namespace probekit::detail {

/// The deadlines of one termination: first preStop's, then the stop signal's.
class GracePeriod {
 public:
  GracePeriod() = default;

  GracePeriod(Duration length, Duration minimum, TimePoint now) noexcept
      : length_(length), minimum_(minimum), began_(now), deadline_(later(now, length)) {}

  /// When preStop is abandoned or, after `signal_sent`, when the process is killed.
  TimePoint deadline() const noexcept { return deadline_; }

  /// The kubelet charges preStop with whole seconds only, and always leaves the minimum.
  void signal_sent(TimePoint now) noexcept {
    const Duration used = std::chrono::floor<std::chrono::seconds>(now - began_);
    deadline_ = later(now, (std::max)(length_ - used, minimum_));
    signalled_ = true;
  }

  /// Leaves at most `length` from now. As with a second deletion, it never gets longer.
  void shorten(Duration length, TimePoint now) noexcept {
    const TimePoint end = later(now, signalled_ ? (std::max)(length, minimum_) : length);
    if (end >= deadline_) return;
    deadline_ = end;
    length_ = end - began_;
  }

 private:
  Duration length_{};
  Duration minimum_{};
  TimePoint began_;
  TimePoint deadline_;
  bool signalled_ = false;
};

}  // namespace probekit::detail
