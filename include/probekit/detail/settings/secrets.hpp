#pragma once

// A server may echo a request, in any encoding. So if a request holds a secret, messages quote
// nothing that the server sent.

#include <string>
#include <string_view>

#include <probekit/detail/util/expansion.hpp>
#include <probekit/expand.hpp>
#include <probekit/target.hpp>

namespace probekit::detail {

/// What a message says in place of the server's text.
inline constexpr const char* withheld = "withheld";

/// Whether expanding `text` brings in one of the target's secrets.
inline bool holds_secret(std::string_view text, const Target& target) {
  return !scan_references(
      text, [](std::string_view) { return true; },
      [&](std::string_view name, std::string_view) { return !target.secrets.contains(name); });
}

/// The variables that `Target::secrets` names.
inline Variables secrets_of(const Target& target) {
  Variables secrets;
  for (const std::string& name : target.secrets) {
    if (const std::string* value = find_variable(target.env, name)) secrets.emplace(name, *value);
  }
  return secrets;
}

}  // namespace probekit::detail
