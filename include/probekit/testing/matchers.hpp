#pragma once

// Matchers of a Result for Catch2, version 2 or 3: REQUIRE_THAT(result, testing::Passes()).

#if __has_include(<catch2/matchers/catch_matchers.hpp>)
#include <catch2/matchers/catch_matchers.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <optional>
#include <string>

#include <probekit/detail/testing/wanted_result.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

#if __has_include(<catch2/matchers/catch_matchers.hpp>)
using CatchMatcher = Catch::Matchers::MatcherBase<Result>;
#else
using CatchMatcher = Catch::MatcherBase<Result>;
#endif

/// The details go into the description. A `StringMaker<Result>` would be neater, but would break
/// the one-definition rule in a program with a file that prints results without this header.
class ResultMatcher : public CatchMatcher {
 public:
  bool match(const Result& result) const override {
    details_ = result_details(result);
    forget_description(*this);
    return wanted_.is_met_by(result);
  }

  std::string describe() const override { return wanted_.describe() + details_; }

 protected:
  explicit ResultMatcher(WantedResult wanted) : wanted_(wanted) {}

 private:
  /// Older Catch2 caches it, so a matcher that is used again would tell of its first result.
  static void forget_description(const auto& self) {
    if constexpr (requires { self.m_cachedToString; }) self.m_cachedToString.clear();
  }

  WantedResult wanted_;
  mutable std::string details_;
};

}  // namespace probekit::detail

namespace probekit::testing {

/// Matches a success or a warning. Like the others, it prints the whole result on a mismatch.
struct Passes : detail::ResultMatcher {
  /// Takes any reason.
  Passes() : ResultMatcher({Status::success, std::nullopt}) {}
};

/// Matches a warning.
struct Warns : detail::ResultMatcher {
  /// Wants `reason` too, if given.
  explicit Warns(std::optional<Reason> reason = {}) : ResultMatcher({Status::warning, reason}) {}
};

/// Matches a failure. Unlike `!Passes()`, it does not match unknown.
struct Fails : detail::ResultMatcher {
  /// Wants `reason` too, if given.
  explicit Fails(std::optional<Reason> reason = {}) : ResultMatcher({Status::failure, reason}) {}
};

/// Matches a result with no verdict.
struct IsUnknown : detail::ResultMatcher {
  /// Wants `reason` too, if given.
  explicit IsUnknown(std::optional<Reason> reason = {})
      : ResultMatcher({Status::unknown, reason}) {}
};

}  // namespace probekit::testing
