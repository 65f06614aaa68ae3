#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit {

/// What an attempt counts as. A warning is a success; an unknown result has no outcome.
enum class Outcome : std::uint8_t {
  success,  ///< Counts toward passing.
  failure,  ///< Counts toward failing.
};

/// The two thresholds of a probe, each at least 1.
struct Thresholds {
  int success{1};  ///< Successes that pass the probe.
  int failure{3};  ///< Failures that fail the probe.
};

/// How far a probe has come toward a threshold: the "2 of 3" of a log line.
struct Progress {
  int count{0};      ///< Outcomes so far, at most `threshold`.
  int threshold{0};  ///< Outcomes needed. Zero when no probe was involved.

  /// Compares both members.
  friend bool operator==(const Progress&, const Progress&) = default;
};

/// A policy's answer to one outcome.
struct Decision {
  /// The state that the probe now has, or none to leave it as it is. It may be repeated.
  std::optional<Outcome> verdict{};
  /// Progress toward the threshold of the outcome just given.
  Progress progress{};

  /// Compares both members.
  friend bool operator==(const Decision&, const Decision&) = default;
};

}  // namespace probekit

namespace probekit::detail {

namespace monitoring {
class Tally;
}  // namespace monitoring

using PolicyFunction = std::function<Decision(Outcome, Thresholds, const Result&, TimePoint)>;

template <class P>
concept TakesOutcomeAlone = std::is_invocable_r_v<Decision, P&, Outcome, Thresholds>;

template <class P>
inline constexpr bool may_be_null = std::is_pointer_v<P>;
template <class Signature>
inline constexpr bool may_be_null<std::function<Signature>> = true;

/// The time of an outcome whose own is not known. Subtracting it from the present cannot overflow.
inline constexpr TimePoint long_ago = TimePoint{} - std::chrono::years{50};

/// The result of an outcome whose own was not kept.
inline Result bare_result(Outcome outcome) {
  return {.status = outcome == Outcome::success ? Status::success : Status::failure};
}

}  // namespace probekit::detail

namespace probekit {

/// A threshold policy: a copyable value that is called with each outcome in turn and keeps what
/// it needs to remember. It takes `(Outcome, Thresholds)`, or else those, the `Result` and the
/// time. It must be pure: no clock, no I/O, no state shared between copies, and no calls to the
/// `Monitor`, which runs it under a lock.
template <class P>
concept ThresholdPolicy =
    (detail::TakesOutcomeAlone<P> ||
     std::is_invocable_r_v<Decision, P&, Outcome, Thresholds, const Result&, TimePoint>) &&
    std::copy_constructible<P>;

/// The kubelet's policy: a verdict once enough equal outcomes have come in a row.
class Consecutive {
 public:
  /// Extends the streak if `outcome` equals the last one, and otherwise restarts it at 1.
  constexpr Decision operator()(Outcome outcome, Thresholds thresholds) noexcept {
    if (outcome != last_) {
      last_ = outcome;
      streak_ = 0;
    }
    if (streak_ < (std::numeric_limits<int>::max)()) ++streak_;
    const int needed = outcome == Outcome::success ? thresholds.success : thresholds.failure;
    if (streak_ < needed) return {.verdict = std::nullopt, .progress = {streak_, needed}};
    return {.verdict = outcome, .progress = {needed, needed}};
  }

 private:
  int streak_{0};
  Outcome last_{Outcome::success};
};

/// Holds any `ThresholdPolicy` by value. A copy has the state of the original, and goes its own
/// way.
class AnyThresholdPolicy {
 public:
  /// Holds `Consecutive`.
  AnyThresholdPolicy() { hold(Consecutive{}); }

  /// Holds `policy`.
  template <class P>
    requires(!std::same_as<P, AnyThresholdPolicy> && ThresholdPolicy<P>)
  AnyThresholdPolicy(P policy) {  // NOLINT(*-explicit-*): `.policy = Mine{}` is the intended use.
    hold(std::move(policy));
  }

  /// Gives the policy its next outcome. One that takes more gets a bare result, of long ago.
  Decision operator()(Outcome outcome, Thresholds thresholds) {
    return policy_(outcome, thresholds, detail::bare_result(outcome), detail::long_ago);
  }

  /// False once moved from, or if made from an empty function.
  explicit operator bool() const noexcept { return static_cast<bool>(policy_); }

 private:
  friend class detail::monitoring::Tally;

  template <class P>
  void hold(P policy) {
    if constexpr (detail::may_be_null<P>) {
      if (!policy) return;
    }
    if constexpr (detail::TakesOutcomeAlone<P>) {
      policy_ = [held = std::move(policy)](Outcome outcome, Thresholds thresholds, const Result&,
                                           TimePoint) mutable -> Decision {
        return held(Outcome{outcome}, Thresholds{thresholds});
      };
    } else {
      policy_ = std::move(policy);
      sees_time_ = true;
    }
  }

  detail::PolicyFunction policy_;
  bool sees_time_{false};
};

}  // namespace probekit
