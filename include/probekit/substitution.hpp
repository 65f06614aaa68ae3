#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/faults.hpp>
#include <probekit/expand.hpp>
#include <probekit/result.hpp>
#include <probekit/target.hpp>

namespace probekit::detail {

/// Expands the fields of one strategy. It remembers the first error, so that callers expand all
/// their fields and then ask once.
class Substitution {
 public:
  explicit Substitution(const Target& target) noexcept : target_(&target) {}

  /// The text to use. Empty after an error.
  std::string value(std::string_view text) {
    return error_ || text.empty() ? std::string{} : expand_field(text);
  }

  /// The text to quote in messages: the same, but secrets stay as `$(NAME)`.
  std::string shown(std::string_view text) const {
    if (error_) return {};
    auto expanded = expand_but(&target_->secrets, text, target_->env, {});
    return expanded ? std::move(*expanded) : std::string{};
  }

  /// What every attempt must report, if a field could not be expanded.
  const std::optional<Result>& error() const noexcept { return error_; }

 private:
  [[gnu::cold]] std::string expand_field(std::string_view text) {
    auto expanded = expand(text, target_->env, target_->expansion);
    if (expanded) total_ += expanded->size();
    if (expanded && total_ <= max_expanded_size) return std::move(*expanded);
    error_.emplace(no_verdict(Reason::invalid_setup, {expanded ? expansion_too_large().message
                                                               : expanded.error().message}));
    return {};
  }

  const Target* target_;
  std::size_t total_ = 0;
  std::optional<Result> error_;
};

}  // namespace probekit::detail
