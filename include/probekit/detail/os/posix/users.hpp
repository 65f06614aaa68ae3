#pragma once

#include <pwd.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <probekit/detail/os/posix/spawn.hpp>
#include <probekit/target.hpp>

namespace probekit::detail {

/// `look_up` is `getpwnam_r` or `getpwuid_r`.
template <class Key, class LookUp>
std::optional<ProcessUser> read_user(Key key, LookUp look_up) {
  constexpr std::size_t longest_entry = 16'384;
  std::vector<char> strings(longest_entry);
  passwd entry{};
  passwd* found = nullptr;
  look_up(key, &entry, strings.data(), strings.size(), &found);
  if (found == nullptr) return std::nullopt;
  return ProcessUser{.uid = entry.pw_uid, .gid = entry.pw_gid, .home = entry.pw_dir};
}

inline std::optional<ProcessUser> user_named(const std::string& name) {
  return read_user(name.c_str(), ::getpwnam_r);
}

inline std::optional<ProcessUser> user_with_id(std::uint32_t uid) {
  return read_user(uid, ::getpwuid_r);
}

/// Who this program runs as.
inline ProcessUser own_user() { return {.uid = ::geteuid(), .gid = ::getegid()}; }

/// True if we are forbidden to start a command as `user`. Capabilities, the user namespace and
/// seccomp all have a say, so a child tries it, and then executes nothing.
inline bool is_forbidden(const ProcessUser& user) noexcept {
  if (!needs_change(user)) return false;
  char* const none = nullptr;
  const Spawned child =
      spawn_process({.program = "", .argv = &none, .environment = &none, .user = &user});
  return child.failed_step == SpawnStep::change_user;
}

/// Lets `user` open a pipe of ours anew, as a program that logs to /dev/stdout does.
inline void give_pipe_to(const ProcessUser& user, int pipe) noexcept {
  [[maybe_unused]] const int given = ::fchown(pipe, user.uid, user.gid);
}

}  // namespace probekit::detail
