#pragma once

// What keeps a command from starting on any system.

#include <algorithm>
#include <string>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

inline Exit cannot_start(std::string cause) {
  return {.error = Reason::cannot_start, .message = std::move(cause)};
}

/// Refuses what the system would silently cut short or read as something else.
inline Expected<void, Exit> check_representable(const Command& command) {
  const auto has_nul = [](const std::string& text) { return text.find('\0') != std::string::npos; };
  if (command.argv.empty()) return cannot_start("the command is empty");
  if (std::any_of(command.argv.begin(), command.argv.end(), has_nul) ||
      has_nul(command.working_directory)) {
    return cannot_start("an argument or the working directory holds a NUL byte");
  }
  for (const auto& [name, value] : command.env) {
    if (name.empty() || name.find('=') != std::string::npos || has_nul(name) || has_nul(value)) {
      return cannot_start("variable " + quote(name) + " cannot be put in an environment");
    }
  }
  return {};
}

}  // namespace probekit::detail
