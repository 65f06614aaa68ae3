#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/util/text.hpp>

namespace probekit {

/// What a target's text must look like: it contains a substring, or satisfies a predicate. There
/// are no regular expressions, because `std::regex` overflows the stack on long input; wrap your
/// own engine in a predicate.
class Match {
 public:
  /// Matches everything.
  Match() = default;
  /// Matches text that contains `substring`, taken as written.
  Match(std::string substring) : substring_(std::move(substring)) {}
  /// Matches text that contains `substring`, taken as written.
  Match(const char* substring) : substring_(substring) {}
  /// Matches text for which `predicate` is true. It runs on the executor, so it must not block.
  template <class Predicate>
    requires(!std::same_as<Predicate, Match> && std::predicate<Predicate&, std::string_view> &&
             std::copy_constructible<Predicate>)
  Match(Predicate predicate) : predicate_(std::move(predicate)) {}

  /// True if this asks for nothing, and so matches everything.
  bool empty() const noexcept { return substring_.empty() && !predicate_; }

  /// True if `text` matches.
  bool matches(std::string_view text) const {
    return predicate_ ? predicate_(text) : text.find(substring_) != std::string_view::npos;
  }

  /// What is asked, to follow "does not": `contain "PONG"` or `satisfy the predicate`.
  std::string describe() const {
    return predicate_ ? "satisfy the predicate"
                      : detail::concat({"contain ", detail::quote(substring_)});
  }

 private:
  std::string substring_;
  std::function<bool(std::string_view)> predicate_;
};

}  // namespace probekit
