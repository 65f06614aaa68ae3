#pragma once

// Scripts that were saved with the wrong line ends.

#include <string_view>

namespace probekit::detail {

inline constexpr std::string_view crlf_advice =
    "the script has Windows line ends (CRLF); save it with LF";

/// Whether a command ended as `#!/usr/bin/env NAME` does when NAME ends in a carriage return. Such
/// a script does start, so only the words of `env`, GNU's or BusyBox's, can tell.
inline bool is_env_given_crlf(int exit_code, std::string_view output) {
  const std::string_view line = output.substr(0, output.find('\n'));
  const auto has = [line](std::string_view part) {
    return line.find(part) != std::string_view::npos;
  };
  return exit_code == 127 && has("env: ") && (has("\\r") || has("\r'"));
}

}  // namespace probekit::detail
