#pragma once

// Matchers of a Result for GoogleTest 1.11 or later: ASSERT_THAT(result, gtest::Passes()).
// GoogleTest knows a matcher by its members, so this includes none of its headers.

#include <optional>
#include <ostream>

#include <probekit/detail/testing/wanted_result.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

// NOLINTBEGIN(readability-identifier-naming): GoogleTest names these
class GtestMatcher {
 public:
  using is_gtest_matcher = void;

  bool MatchAndExplain(const Result& result, std::ostream* explanation) const {
    if (explanation != nullptr) *explanation << result_details(result);
    return wanted_.is_met_by(result);
  }

  void DescribeTo(std::ostream* out) const { *out << wanted_.describe(); }
  void DescribeNegationTo(std::ostream* out) const { *out << "not (" << wanted_.describe() << ')'; }

 protected:
  explicit GtestMatcher(WantedResult wanted) : wanted_(wanted) {}

 private:
  WantedResult wanted_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace probekit::detail

namespace probekit::testing::gtest {

/// Matches a success or a warning. Like the others, it prints the whole result on a mismatch.
struct Passes : detail::GtestMatcher {
  /// Takes any reason.
  Passes() : GtestMatcher({Status::success, std::nullopt}) {}
};

/// Matches a warning.
struct Warns : detail::GtestMatcher {
  /// Wants `reason` too, if given.
  explicit Warns(std::optional<Reason> reason = {}) : GtestMatcher({Status::warning, reason}) {}
};

/// Matches a failure. Unlike `Not(Passes())`, it does not match unknown.
struct Fails : detail::GtestMatcher {
  /// Wants `reason` too, if given.
  explicit Fails(std::optional<Reason> reason = {}) : GtestMatcher({Status::failure, reason}) {}
};

/// Matches a result with no verdict.
struct IsUnknown : detail::GtestMatcher {
  /// Wants `reason` too, if given.
  explicit IsUnknown(std::optional<Reason> reason = {}) : GtestMatcher({Status::unknown, reason}) {}
};

}  // namespace probekit::testing::gtest
