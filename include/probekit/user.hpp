#pragma once

#include <optional>
#include <string>
#include <utility>

#include <probekit/detail/os/users.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/target.hpp>

namespace probekit {

/// The user of that name on this machine, with its primary group and its home. It blocks for as
/// long as the machine's user database takes.
[[nodiscard]] inline Expected<ProcessUser> find_user(const std::string& name) {
  std::optional<ProcessUser> user = detail::user_named(name);
  if (!user || name.find('\0') != std::string::npos) {
    return Error{"found no user " + detail::quote(name)};
  }
  return std::move(*user);
}

/// Whether this program may start commands as `user`. To be another than itself it must be root, or
/// have `CAP_SETUID`, `CAP_SETGID` and `CAP_KILL`. A short-lived child process finds out.
[[nodiscard]] inline bool may_run_as(const ProcessUser& user) noexcept {
  return !detail::is_forbidden(user);
}

}  // namespace probekit
