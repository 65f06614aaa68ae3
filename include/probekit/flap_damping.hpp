#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/threshold.hpp>

namespace probekit {

/// How long `FlapDamping` keeps a probe from passing. A negative value counts as zero.
struct FlapDampingOptions {
  /// The hold after the first flap; default 10 s. Each later one is twice the one before.
  Duration initial{std::chrono::seconds{10}};
  /// The longest hold, which caps `initial` too; default 5 minutes.
  Duration max{std::chrono::minutes{5}};
  /// No change for longer than this, a hold aside, clears the record; default 10 minutes.
  Duration reset_after{std::chrono::minutes{10}};
};

/// A policy for readiness that keeps out a target which comes and goes. It fails as `Consecutive`
/// does. The first failure costs nothing more; after each further one, the probe cannot pass until
/// a hold is over, counted from that failure.
class FlapDamping {
 public:
  /// With the default holds.
  FlapDamping() = default;

  /// With the holds of `options`.
  explicit FlapDamping(FlapDampingOptions options) noexcept : options_{options} {}

  /// See `ThresholdPolicy`.
  Decision operator()(Outcome outcome, Thresholds thresholds, const Result& /*result*/,
                      TimePoint now) noexcept {
    Decision decision = consecutive_(outcome, thresholds);
    if (!decision.verdict || passing_ == (outcome == Outcome::success)) return decision;
    const Duration held = passing_ ? Duration::zero() : hold_.value_or(Duration::zero());
    if (now - changed_at_ < held) return {.progress = decision.progress};
    if (now - changed_at_ - held > options_.reset_after) hold_.reset();
    if (passing_) hold_ = hold_ ? next_hold(*hold_) : Duration::zero();
    passing_ = !passing_;
    changed_at_ = now;
    return decision;
  }

 private:
  [[nodiscard]] Duration next_hold(Duration last) const noexcept {
    if (last == Duration::zero())
      return (std::max)((std::min)(options_.initial, options_.max), last);
    return last > options_.max / 2 ? options_.max : 2 * last;
  }

  FlapDampingOptions options_;
  Consecutive consecutive_;
  std::optional<Duration> hold_;  // None until it has passed and then failed.
  TimePoint changed_at_{detail::long_ago};
  bool passing_{false};
};

}  // namespace probekit
