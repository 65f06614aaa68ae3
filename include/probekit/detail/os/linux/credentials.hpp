#pragma once

// Changing the user of a child that has yet to call `exec`. These are raw system calls: the C
// library's wrappers would lock, and signal threads that only the parent has.

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include <probekit/target.hpp>

namespace probekit::detail {

#ifdef SYS_setuid32  // Where the plain calls take 16 bits.
inline constexpr long set_groups = SYS_setgroups32, set_gid = SYS_setgid32, set_uid = SYS_setuid32;
#else
inline constexpr long set_groups = SYS_setgroups;
inline constexpr long set_gid = SYS_setgid;
inline constexpr long set_uid = SYS_setuid;
#endif

inline bool may_signal_other_users() noexcept {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[0].effective & (1U << CAP_KILL)) != 0;
}

/// Makes the calling thread that user for good. False, with `errno` set, if it may not.
inline bool change_user(const ProcessUser& user) noexcept {
  // A command that we could start but not kill would never stop.
  if (user.uid != ::geteuid() && !may_signal_other_users()) {
    errno = EPERM;
    return false;
  }
  // An agent that is not root would pass on the capabilities that let it do this.
  ::prctl(PR_CAP_AMBIENT, long{PR_CAP_AMBIENT_CLEAR_ALL}, 0L, 0L, 0L);
  // Not `setresuid`, to which the largest id means "stay root".
  return ::syscall(set_groups, user.groups.size(), user.groups.data()) == 0 &&
         ::syscall(set_gid, user.gid) == 0 && ::syscall(set_uid, user.uid) == 0;
}

}  // namespace probekit::detail
