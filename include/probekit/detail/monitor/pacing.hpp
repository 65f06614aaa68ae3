#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include <probekit/duration.hpp>
#include <probekit/probe.hpp>
#include <probekit/threshold.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe's jitter and failing period. Only a probe that has either pays for one.
class Pacing {
 public:
  explicit Pacing(const Probe& probe) noexcept
      : period_{probe.period},
        failing_period_{probe.failing_period != Duration::zero() ? probe.failing_period
                                                                 : probe.period},
        jitter_{probe.jitter} {}

  /// Null if the probe needs none.
  static std::unique_ptr<Pacing> of(const Probe& probe) {
    const bool plain = probe.jitter == Duration::zero() && probe.failing_period == Duration::zero();
    return plain ? nullptr : std::make_unique<Pacing>(probe);
  }

  [[nodiscard]] Duration longest_period() const noexcept {
    return (std::max)(period_, failing_period_);
  }

  /// The period that applies now. A longer one waits for the verdict, so as not to delay it.
  [[nodiscard]] Duration period() const noexcept {
    const bool applies = failing_period_ < period_ ? failing_ : failed_;
    return applies ? failing_period_ : period_;
  }

  /// How late the attempt of `tick` is. It is a hash, so that asking twice gives one answer, and a
  /// run on the virtual clock can be repeated.
  [[nodiscard]] Duration delay_of(TimePoint tick) const noexcept {
    if (jitter_ == Duration::zero()) return {};
    // The finaliser of SplitMix64.
    std::uint64_t bits = seed_ + static_cast<std::uint64_t>(tick.time_since_epoch().count());
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    bits ^= bits >> 31U;
    const auto range = static_cast<std::uint64_t>((std::min)(jitter_, period()).count());
    return Duration{static_cast<Duration::rep>(bits % range)};
  }

  void seed(std::uint64_t value) noexcept { seed_ = value; }

  void note_outcome(Outcome outcome) noexcept {
    failing_ = outcome == Outcome::failure;
    failed_ = failed_ && failing_;
  }

  void note_verdict(Outcome verdict) noexcept { failed_ = verdict == Outcome::failure; }

  void inherit(const Pacing& old) noexcept {
    failing_ = old.failing_;
    failed_ = old.failed_;
  }

 private:
  Duration period_;
  Duration failing_period_;
  Duration jitter_;
  std::uint64_t seed_{0};
  bool failing_{false};
  bool failed_{false};
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
