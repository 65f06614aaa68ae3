#pragma once

// Who exec probes and hooks run as, in the subcommands that start no container.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <probekit/manifest.hpp>

#include "console.hpp"
#include "selection.hpp"

namespace agent {

/// Gives each container that has a command among its checks the user that it asks for. If that
/// cannot be, even for `runAsNonRoot`, it says so once: the container itself runs elsewhere.
inline void apply_users(std::vector<Container>& containers) {
  const auto is_exec = [](const Check& check) {
    return std::holds_alternative<pk::Exec>(check.action);
  };
  using Id = std::optional<std::uint32_t>;
  // Each answer costs a process.
  std::map<std::tuple<Id, Id, std::vector<std::uint32_t>, bool>, std::optional<pk::User>> known;
  static bool noted = false;
  for (Container& container : containers) {
    if (std::none_of(container.checks.begin(), container.checks.end(), is_exec)) continue;
    const pk::manifest::SecurityContext& asked = container.security;
    const auto [entry, is_new] = known.try_emplace(
        {asked.run_as_user, asked.run_as_group, asked.groups, asked.run_as_non_root});
    if (is_new) {
      const auto user = to_user(container);
      if (user) entry->second = *user;
      const bool unmet = !user || (!*user && (asked.run_as_user || asked.run_as_group));
      if (unmet && !std::exchange(noted, true)) {
        say("note: " + container.target.name + ": exec probes and hooks run as probekit's own " +
            "user, since it cannot become the one that securityContext asks for");
      }
    }
    container.target.user = entry->second;
  }
}

}  // namespace agent
