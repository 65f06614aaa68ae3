#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/lifecycle.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// What a container runtime reports when it could not run the command.
inline constexpr int start_error_code = 128;

inline Exit start_error(std::string cause, Reason reason = Reason::cannot_start) {
  return {.code = start_error_code, .error = reason, .message = std::move(cause)};
}

inline bool is_success(const Exit& exit) noexcept {
  return exit.code == 0 && exit.error == Reason::none;
}

/// The action of the first rule that matches the code, if one does.
inline std::optional<RestartAction> ruled_action(const std::vector<RestartRule>& rules,
                                                 int code) noexcept {
  for (const RestartRule& rule : rules) {
    const bool listed =
        std::find(rule.values.begin(), rule.values.end(), code) != rule.values.end();
    if (listed == (rule.exit_codes == ExitCodeOperator::in)) return rule.action;
  }
  return std::nullopt;
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
