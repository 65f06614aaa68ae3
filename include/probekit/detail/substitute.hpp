#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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
    if (error_) return {};
    auto expanded = expand(text, target_->env, target_->expansion);
    if (expanded) total_ += expanded->size();
    if (total_ > max_expanded_size) expanded = expansion_too_large();
    if (expanded) return std::move(*expanded);
    error_ = Result::unknown(Reason::invalid_setup, expanded.error().message);
    return {};
  }

  /// The text to quote in messages: the same, but secrets stay as `$(NAME)`.
  std::string shown(std::string_view text) const {
    if (error_) return {};
    const auto find = [this](std::string_view name) {
      return target_->secrets.contains(name) ? nullptr : find_variable(target_->env, name);
    };
    auto expanded = expand_with(text, find, {});
    return expanded ? std::move(*expanded) : std::string{};
  }

  /// What every attempt must report, if a field could not be expanded.
  const std::optional<Result>& error() const noexcept { return error_; }

 private:
  const Target* target_;
  std::size_t total_ = 0;
  std::optional<Result> error_;
};

}  // namespace probekit::detail
