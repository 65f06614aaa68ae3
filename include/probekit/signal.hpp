#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/os/signals.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>

namespace probekit {

/// Reads a signal as `kill` does: `SIGHUP`, `HUP`, `RTMIN+3` or a number.
[[nodiscard]] inline Expected<int> parse_signal(std::string_view text) {
  std::optional<int> number = detail::parse_number<int>(text);
  if (!number) {
    number =
        detail::manifest::signal_number((text.starts_with("SIG") ? "" : "SIG") + std::string{text});
  }
  if (number && *number > 0 && *number < detail::signal_limit) return *number;
  return Error{detail::quote(text) + " is not a signal, such as SIGHUP"};
}

}  // namespace probekit
