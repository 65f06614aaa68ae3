#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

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

/// A threshold policy: a copyable value that is called with each outcome in turn and keeps what
/// it needs to remember. It must be pure: no clock, no I/O, no state shared between copies, and
/// no calls to the `Monitor`, which runs it under a lock.
template <class P>
concept ThresholdPolicy =
    std::is_invocable_r_v<Decision, P&, Outcome, Thresholds> && std::copy_constructible<P>;

/// The kubelet's policy: a verdict once enough equal outcomes have come in a row.
class Consecutive {
 public:
  /// Extends the streak if `outcome` equals the last one, and otherwise restarts it at 1.
  constexpr Decision operator()(Outcome outcome, Thresholds thresholds) noexcept {
    if (outcome != last_) {
      last_ = outcome;
      streak_ = 0;
    }
    if (streak_ < std::numeric_limits<int>::max()) ++streak_;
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
  AnyThresholdPolicy() : policy_{Consecutive{}} {}

  /// Holds `policy`.
  template <class P>
    requires(!std::same_as<P, AnyThresholdPolicy> && ThresholdPolicy<P>)
  AnyThresholdPolicy(P policy)  // NOLINT(*-explicit-*): `.policy = Mine{}` is the intended use.
      : policy_{std::move(policy)} {}

  /// Gives the policy its next outcome.
  Decision operator()(Outcome outcome, Thresholds thresholds) {
    return policy_(outcome, thresholds);
  }

  /// False once moved from, or if made from an empty function.
  explicit operator bool() const noexcept { return static_cast<bool>(policy_); }

 private:
  std::function<Decision(Outcome, Thresholds)> policy_;
};

}  // namespace probekit
