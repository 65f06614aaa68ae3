#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include <probekit/threshold.hpp>

namespace probekit::detail::monitoring {

/// A policy at work. A policy's state is opaque, so the tally also remembers the recent outcomes:
/// replaying them is how a streak survives a change of policy or thresholds.
class Tally {
 public:
  /// Outcomes that a new policy is shown, not counting a longer streak.
  static constexpr int remembered = std::numeric_limits<std::uint64_t>::digits;

  Tally(AnyThresholdPolicy policy, Thresholds thresholds)
      : fresh_{std::move(policy.policy_)}, thresholds_{thresholds}, sees_time_{policy.sees_time_} {}

  /// Shows the policy what has been deferred, and then this outcome.
  Decision count(Outcome outcome, const Result& result, TimePoint now) {
    replay(Outcome::success, std::exchange(deferred_successes_, 0), now);
    if (const auto failures = std::move(deferred_failures_)) {
      for (const Result& failure : *failures) show(Outcome::failure, failure, now);
    }
    return show(outcome, result, now);
  }

  void defer_successes(int successes) noexcept {
    deferred_successes_ = capped(deferred_successes_ + successes);
  }

  /// False if this failure may be the one that reaches the threshold, and so must be counted now.
  bool defer_failure(const Result& failure) {
    const int streak = ends_with(Outcome::failure) && deferred_successes_ == 0 ? streak_ : 0;
    const int deferred = deferred_failures_ ? static_cast<int>(deferred_failures_->size()) : 0;
    if (deferred + 1 >= (std::min)(thresholds_.failure - streak, remembered)) return false;
    if (!deferred_failures_) deferred_failures_ = std::make_unique<Results>();
    deferred_failures_->push_back(failure);
    return true;
  }

  void drop_deferred_failures() noexcept { deferred_failures_.reset(); }

  void reset() noexcept {
    streak_ = 0;
    length_ = 0;
    deferred_successes_ = 0;
    deferred_failures_.reset();
  }

  /// Ends a streak of successes with a failure that must give no verdict. A policy that sees the
  /// time is shown it, since a fresh copy would forget what it is waiting for.
  void break_streak(const Result& failure, TimePoint now) {
    if (sees_time_) {
      count(Outcome::failure, failure, now);
    } else {
      reset();
    }
  }

  /// Shows this unused tally what `old` has seen. The verdicts were acted on at the time.
  void inherit(const Tally& old) {
    const int longest = (std::max)({thresholds_.success, thresholds_.failure, remembered});
    replay(old.outcome_at(0), (std::min)(old.streak_, longest) - remembered, long_ago);
    for (int age = old.length_ - 1; age >= 0; --age) replay(old.outcome_at(age), 1, long_ago);
    streak_ = old.streak_;
    deferred_successes_ = old.deferred_successes_;
    if (old.deferred_failures_)
      deferred_failures_ = std::make_unique<Results>(*old.deferred_failures_);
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
  using Results = std::vector<Result>;

  static std::uint8_t capped(int outcomes) noexcept {
    return static_cast<std::uint8_t>((std::min)(outcomes, remembered));
  }

  Decision show(Outcome outcome, const Result& result, TimePoint time) {
    if (length_ == 0) {
      policy_ = fresh_;  // Not in reset(), which must not fail for lack of memory.
    }
    const Decision decision = policy_(outcome, thresholds_, result, time);
    if (!ends_with(outcome)) streak_ = 0;
    if (streak_ < (std::numeric_limits<int>::max)()) ++streak_;
    failures_ = (failures_ << 1U) | (outcome == Outcome::failure ? 1U : 0U);
    length_ = capped(length_ + 1);
    progress_ = decision.progress;
    return decision;
  }

  void replay(Outcome outcome, int times, TimePoint time) {
    for (; times > 0; --times) show(outcome, bare_result(outcome), time);
  }

  [[nodiscard]] Outcome outcome_at(int age) const noexcept {
    return ((failures_ >> static_cast<unsigned>(age)) & 1U) != 0 ? Outcome::failure
                                                                 : Outcome::success;
  }

  PolicyFunction fresh_;
  PolicyFunction policy_;
  std::unique_ptr<Results> deferred_failures_;
  Thresholds thresholds_;
  Progress progress_;
  std::uint64_t failures_{0};  // One bit an outcome, the newest lowest.
  int streak_{0};
  std::uint8_t length_{0};
  std::uint8_t deferred_successes_{0};
  bool sees_time_;
};

}  // namespace probekit::detail::monitoring
