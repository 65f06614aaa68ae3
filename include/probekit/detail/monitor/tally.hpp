#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include <probekit/threshold.hpp>

namespace probekit::detail::monitoring {

/// A policy at work. A policy's state is opaque, so the tally also remembers the recent outcomes:
/// replaying them is how a streak survives a change of policy or thresholds.
class Tally {
 public:
  /// Outcomes that a new policy is shown, not counting a longer streak.
  static constexpr int remembered = std::numeric_limits<std::uint64_t>::digits;

  Tally(AnyThresholdPolicy policy, Thresholds thresholds)
      : fresh_{std::move(policy)}, thresholds_{thresholds} {}

  Decision count(Outcome outcome) {
    if (length_ == 0) {
      policy_ = fresh_;  // Not in reset(), which must not fail for lack of memory.
    }
    const Decision decision = policy_(outcome, thresholds_);
    if (!ends_with(outcome)) streak_ = 0;
    if (streak_ < std::numeric_limits<int>::max()) ++streak_;
    failures_ = (failures_ << 1U) | (outcome == Outcome::failure ? 1U : 0U);
    length_ = std::min(length_ + 1, remembered);
    progress_ = decision.progress;
    return decision;
  }

  void reset() noexcept {
    streak_ = 0;
    length_ = 0;
  }

  /// Shows this unused tally what `old` has seen. The verdicts were acted on at the time.
  void inherit(const Tally& old) {
    if (old.streak_ > remembered) {
      const int longest = std::max({thresholds_.success, thresholds_.failure, remembered});
      for (int left = std::min(old.streak_, longest); left > remembered; --left) {
        count(old.outcome_at(0));
      }
    }
    for (int age = old.length_ - 1; age >= 0; --age) {
      count(old.outcome_at(age));
    }
    streak_ = old.streak_;
  }

  [[nodiscard]] bool ends_with(Outcome outcome) const noexcept {
    return length_ > 0 && outcome_at(0) == outcome;
  }

  /// Where the last outcome left the probe; before any, no way toward failing.
  [[nodiscard]] Progress progress() const noexcept {
    return length_ > 0 ? progress_ : Progress{0, thresholds_.failure};
  }

  [[nodiscard]] Progress progress_toward_failure() const noexcept {
    return ends_with(Outcome::failure) ? progress_ : Progress{0, thresholds_.failure};
  }

 private:
  [[nodiscard]] Outcome outcome_at(int age) const noexcept {
    return ((failures_ >> static_cast<unsigned>(age)) & 1U) != 0 ? Outcome::failure
                                                                 : Outcome::success;
  }

  AnyThresholdPolicy fresh_;
  AnyThresholdPolicy policy_;
  Thresholds thresholds_;
  Progress progress_;
  std::uint64_t failures_{0};  // One bit an outcome, the newest lowest.
  int length_{0};
  int streak_{0};
};

}  // namespace probekit::detail::monitoring
