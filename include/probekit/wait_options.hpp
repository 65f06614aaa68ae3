#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include <probekit/duration.hpp>
#include <probekit/result.hpp>

// The values that a wait takes and gives. Include wait_for.hpp for the waiting itself.

namespace probekit {

/// One finished attempt of a wait. Its reference is valid only during the callback.
struct WaitProgress {
  const Result& result;    ///< What the attempt saw.
  std::uint64_t attempts;  ///< Attempts so far, this one included.
  int passes;              ///< Passes in a row so far.
  Duration elapsed;        ///< Time since the wait began.
};

/// What a wait wants, and how it polls. With a value that is refused, the wait gives unknown.
struct WaitOptions {
  /// Says whether a result is the one wanted, such as a failure with code 503. Default: any success
  /// or warning. It is not asked about unknown results, which neither pass nor end a run of passes.
  std::function<bool(const Result&)> until{};
  /// Passes wanted in a row; default 1. Zero is refused.
  int success_threshold{1};
  /// Deadline of each attempt; default 1 s, and never past the wait's own. Zero is refused.
  Duration attempt_timeout{std::chrono::seconds{1}};
  /// The pause after the first attempt; default 10 ms. Each later one is twice the one before.
  /// Less than 1 ms is refused.
  Duration initial_interval{std::chrono::milliseconds{10}};
  /// The longest pause, which caps the first too; default 500 ms. Less than 1 ms is refused.
  Duration max_interval{std::chrono::milliseconds{500}};
  /// Called after each attempt, to show progress. May be empty.
  std::function<void(const WaitProgress&)> on_attempt{};
};

}  // namespace probekit
