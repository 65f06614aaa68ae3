#pragma once

#include <optional>
#include <string>

#include <probekit/detail/os/users.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/manifest_container.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE {

/// Says why a container cannot be run.
inline Error refusal(const probekit::manifest::Container& container, const std::string& cause) {
  return Error{to_string(probekit::manifest::Diagnostic{
      .file = container.file,
      .line = container.line,
      .message = "container " + quote(container.name) + ' ' + cause})};
}

/// Who a container asks to be, with this machine standing in for its image. Nothing if it does not
/// ask.
inline std::optional<ProcessUser> wanted_user(const probekit::manifest::SecurityContext& security) {
  if (!security.run_as_user && !security.run_as_group && security.groups.empty()) return {};
  ProcessUser user = own_user();
  if (const auto uid = security.run_as_user; uid && *uid != user.uid) {
    // A runtime gives an unknown user the group 0, but outside a container that has privileges.
    user = user_with_id(*uid).value_or(ProcessUser{.uid = *uid, .home = "/"});
  }
  user.gid = security.run_as_group.value_or(user.gid);
  user.groups = security.groups;
  return user;
}

inline std::string may_not_become(const ProcessUser& user) {
  std::string text = "this program may not change to user " + std::to_string(user.uid) +
                     ", group " + std::to_string(user.gid);
  return user.groups.empty() ? text : text + " and the supplementary groups";
}

}  // namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE
