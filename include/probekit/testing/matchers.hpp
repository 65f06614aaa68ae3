#pragma once

// Matchers of a Result for Catch2, version 2 or 3: REQUIRE_THAT(result, testing::Passes()).

#if __has_include(<catch2/matchers/catch_matchers.hpp>)
#include <catch2/matchers/catch_matchers.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

#if __has_include(<catch2/matchers/catch_matchers.hpp>)
using CatchMatcher = Catch::Matchers::MatcherBase<Result>;
#else
using CatchMatcher = Catch::MatcherBase<Result>;
#endif

/// What a result's one line leaves out, as indented lines.
inline std::string result_details(const Result& result) {
  std::string text = "\n  reason: ";
  text += to_string(result.reason);
  if (result.code) text += "\n  code: " + std::to_string(*result.code);
  const Timings& timings = result.timings;
  text += "\n  timings: lookup " + format_duration(timings.lookup) + ", connect " +
          format_duration(timings.connect) + ", tls " + format_duration(timings.tls) +
          ", first byte " + format_duration(timings.first_byte);
  if (!result.output.empty()) text += "\n  output:";
  for (std::string_view rest = result.output; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    text += "\n    " + printable(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return text;
}

/// The details go into the description. A `StringMaker<Result>` would be neater, but would break
/// the one-definition rule in a program with a file that prints results without this header.
class ResultMatcher : public CatchMatcher {
 public:
  bool match(const Result& result) const override {
    details_ = result_details(result);
    forget_description(*this);
    const bool right_status = status_ ? result.status == *status_ : static_cast<bool>(result);
    return right_status && (!reason_ || result.reason == *reason_);
  }

  std::string describe() const override {
    std::string text{wanted_};
    if (reason_) text.append(" with reason ").append(to_string(*reason_));
    return text + details_;
  }

 protected:
  ResultMatcher(std::string_view wanted, std::optional<Status> status, std::optional<Reason> reason)
      : wanted_(wanted), status_(status), reason_(reason) {}

 private:
  /// Older Catch2 caches it, so a matcher that is used again would tell of its first result.
  static void forget_description(const auto& self) {
    if constexpr (requires { self.m_cachedToString; }) self.m_cachedToString.clear();
  }

  std::string_view wanted_;
  std::optional<Status> status_;
  std::optional<Reason> reason_;
  mutable std::string details_;
};

}  // namespace probekit::detail

namespace probekit::testing {

/// Matches a success or a warning. Like the others, it prints the whole result on a mismatch.
struct Passes : detail::ResultMatcher {
  /// Takes any reason.
  Passes() : ResultMatcher("passes", std::nullopt, std::nullopt) {}
};

/// Matches a warning.
struct Warns : detail::ResultMatcher {
  /// Wants `reason` too, if given.
  explicit Warns(std::optional<Reason> reason = {})
      : ResultMatcher("warns", Status::warning, reason) {}
};

/// Matches a failure. Unlike `!Passes()`, it does not match unknown.
struct Fails : detail::ResultMatcher {
  /// Wants `reason` too, if given.
  explicit Fails(std::optional<Reason> reason = {})
      : ResultMatcher("fails", Status::failure, reason) {}
};

/// Matches a result with no verdict.
struct IsUnknown : detail::ResultMatcher {
  /// Wants `reason` too, if given.
  explicit IsUnknown(std::optional<Reason> reason = {})
      : ResultMatcher("is unknown", Status::unknown, reason) {}
};

}  // namespace probekit::testing
