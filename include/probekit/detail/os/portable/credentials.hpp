#pragma once

#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include <probekit/target.hpp>

namespace probekit::detail {

/// Makes a fork that user for good. False, with `errno` set, if it may not.
inline bool change_user(const ProcessUser& user) noexcept {
  // The BSDs keep the process's own group first in this list.
  std::array<gid_t, 1024> groups{user.gid};
  if (user.groups.size() >= groups.size()) {
    errno = EINVAL;
    return false;
  }
  std::copy(user.groups.begin(), user.groups.end(), groups.begin() + 1);
  // The count is an int on the BSDs and a size on Linux, and both take this.
  const auto count = static_cast<unsigned short>(user.groups.size() + 1);
  return ::setgroups(count, groups.data()) == 0 && ::setgid(user.gid) == 0 &&
         ::setuid(user.uid) == 0;
}

}  // namespace probekit::detail
