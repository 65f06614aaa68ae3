#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/expand.hpp>
#include <probekit/result.hpp>
#include <probekit/target.hpp>

namespace probekit {

/// Expands `$(VAR)` in the fields of one strategy, as the built-in ones do: with the target's
/// variables, strict mode and secrets. It remembers the first error, so expand every field and
/// then ask once.
class Substitution {
 public:
  /// `target` must outlive it.
  explicit Substitution(const Target& target) noexcept : target_(&target) {}

  /// The text to use. Empty after an error.
  std::string value(std::string_view text) {
    return error_ || text.empty() ? std::string{} : expand_field(text);
  }

  /// The text to quote in messages: the same, but secrets stay as `$(NAME)`.
  std::string shown(std::string_view text) const {
    if (error_) return {};
    auto expanded = detail::expand_but(&target_->secrets, text, target_->env, {});
    return expanded ? std::move(*expanded) : std::string{};
  }

  /// Whether `text` brings in a secret. If what you send does, quote nothing of the server's in a
  /// message, since it may be an echo.
  bool holds_secret(std::string_view text) const { return detail::holds_secret(text, *target_); }

  /// What every attempt must report, if a field could not be expanded.
  const std::optional<Result>& error() const noexcept { return error_; }

 private:
  std::string expand_field(std::string_view text) {
    auto expanded = expand(text, target_->env, target_->expansion);
    if (expanded) total_ += expanded->size();
    if (expanded && total_ <= detail::max_expanded_size) return std::move(*expanded);
    error_.emplace(detail::no_verdict(
        Reason::invalid_setup,
        {expanded ? detail::expansion_too_large().message : expanded.error().message}));
    return {};
  }

  const Target* target_;
  std::size_t total_ = 0;
  std::optional<Result> error_;
};

}  // namespace probekit
