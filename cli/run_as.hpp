#pragma once

// Who exec probes and hooks run as, in the subcommands that start no container.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include <probekit/manifest.hpp>

#include "console.hpp"
#include "selection.hpp"

namespace agent {

/// Says it for the first container that it applies to, and for no other.
inline void note_once(const std::string& cause, const std::string& effect) {
  static std::set<std::string> noted;
  if (noted.insert(effect).second) say("note: " + cause + effect);
}

/// The user that the container asks for. If that cannot be, even for `runAsNonRoot`, it says so and
/// goes on: the container itself runs elsewhere.
inline std::optional<pk::ProcessUser> user_for_checks(const Container& container) {
  const auto user = to_user(container);
  if (!user) {
    note_once(user.error().message, "; exec probes and hooks run as probekit's own user");
    return std::nullopt;
  }
  if (!*user && (container.security.run_as_user || container.security.run_as_group)) {
    note_once(container.target.name,
              ": exec probes and hooks run as probekit's own user, since it cannot become the one "
              "that securityContext asks for");
  }
  return *user;
}

/// Gives a user to each container that has a command among its checks.
inline void apply_users(std::vector<Container>& containers) {
  const auto is_exec = [](const Check& check) {
    return std::holds_alternative<pk::Exec>(check.action);
  };
  using Id = std::optional<std::uint32_t>;
  // Each answer costs a process.
  std::map<std::tuple<Id, Id, std::vector<std::uint32_t>, bool>, std::optional<pk::ProcessUser>>
      known;
  for (Container& container : containers) {
    if (std::none_of(container.checks.begin(), container.checks.end(), is_exec)) continue;
    const auto& fault = container.unresolved;
    if (fault && fault->field.find("securityContext") != std::string::npos) {
      note_once(to_string(*fault), "; exec probes and hooks go without it");
    }
    const pk::manifest::SecurityContext& asked = container.security;
    const auto [entry, is_new] = known.try_emplace(
        {asked.run_as_user, asked.run_as_group, asked.groups, asked.run_as_non_root});
    if (is_new) entry->second = user_for_checks(container);
    container.target.user = entry->second;
  }
}

}  // namespace agent
