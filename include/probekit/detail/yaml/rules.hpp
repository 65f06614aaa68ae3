#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace probekit::detail::manifest {

/// The kinds of advice.
enum class Rule : std::uint8_t {
  unknown_field,
  duplicate_field,
  misplaced_probe,
  unknown_port,
  non_tcp_port,
  tcp_hook,
  loopback_host,
  malformed_host,
  url_as_path,
  malformed_path,
  malformed_header,
  no_shell,
  shell_arguments,
  joined_arguments,
  compose_command,
  unexpanded_variable,
  timeout_longer_than_period,
  sleep_longer_than_timeout,
  sleep_longer_than_grace,
  milliseconds,
  zero_means_default,
  octal_number,
  kubectl_refuses,
  kubectl_differs,
  unknown_advice,
};

/// In the order of `Rule`. Users keep these in scripts and annotations, so none may change.
inline constexpr auto rule_names = std::to_array<std::string_view>({
    "unknown-field",
    "duplicate-field",
    "misplaced-probe",
    "unknown-port",
    "non-tcp-port",
    "tcp-hook",
    "loopback-host",
    "malformed-host",
    "url-as-path",
    "malformed-path",
    "malformed-header",
    "no-shell",
    "shell-arguments",
    "joined-arguments",
    "compose-command",
    "unexpanded-variable",
    "timeout-longer-than-period",
    "sleep-longer-than-timeout",
    "sleep-longer-than-grace",
    "milliseconds",
    "zero-means-default",
    "octal-number",
    "kubectl-refuses",
    "kubectl-differs",
    "unknown-advice",
});
static_assert(rule_names.size() == static_cast<std::size_t>(Rule::unknown_advice) + 1);

using RuleSet = std::bitset<rule_names.size()>;

/// False if no rule has that name.
inline bool add_rule(RuleSet& rules, std::string_view name) {
  const auto index = static_cast<std::size_t>(
      std::find(rule_names.begin(), rule_names.end(), name) - rule_names.begin());
  if (index < rules.size()) rules.set(index);
  return index < rules.size();
}

}  // namespace probekit::detail::manifest
