#pragma once

// Entering another process's namespaces. Only a child does that, never a thread of the host, so
// nothing here that a child calls allocates or takes a lock. `process` is a descriptor of
// /proc/PID, which never comes to mean a later process with that id. Each int is 0 or an errno.

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <probekit/detail/os/linux/credentials.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

inline constexpr bool has_namespaces = true;

inline int open_process_directory(int pid, Descriptor& process) {
  const std::string path = "/proc/" + std::to_string(pid);
  const int error = take_descriptor(::open(path.c_str(), O_PATH | O_CLOEXEC), process);
  if (error != 0) return error == ENOENT ? ESRCH : error;
  return avoid_standard_descriptors(process, process);
}

/// True of a zombie too, which has left its namespaces.
inline bool has_ended(int process) noexcept {
  const auto look = [process] {
    struct stat status{};
    return ::fstatat(process, "ns/net", &status, 0) == 0 ? 0 : errno;
  };
  int error = look();
  if (error == EACCES) error = look();  // The kernel also says so if it is reaped during the look.
  return error == ENOENT || error == ESRCH;
}

/// The environment that the process was started with: entries that each end in NUL.
inline int read_environment(int process, std::string& entries) {
  const Descriptor file{::openat(process, "environ", O_RDONLY | O_CLOEXEC)};
  if (!file) return errno;
  std::array<char, 4096> buffer{};
  ssize_t count = 0;
  while ((count = ::read(file.get(), buffer.data(), buffer.size())) > 0) {
    entries.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return count == 0 ? 0 : errno;
}

namespace in_child {

inline bool is_same_file(int one, const char* other) noexcept {
  struct stat first{};
  struct stat second{};
  return ::fstat(one, &first) == 0 && ::stat(other, &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/// `ours` is a path under /proc/self. Leaves `theirs` empty if there is nothing to enter: joining
/// even our own namespace would take privileges.
inline int open_namespace(int process, const char* ours, Descriptor& theirs) noexcept {
  const char* const name = ours + std::string_view{"/proc/self/"}.size();
  const int error = take_descriptor(::openat(process, name, O_RDONLY | O_CLOEXEC), theirs);
  const bool not_in_this_kernel = error == ENOENT && ::access(ours, F_OK) != 0;
  if (error == 0 && is_same_file(theirs.get(), ours)) theirs.reset();
  return not_in_this_kernel ? 0 : error;
}

inline int join(Descriptor& space) noexcept {
  if (space && ::setns(space.get(), 0) != 0) return errno;
  space.reset();
  return 0;
}

/// Some of `spaces` may need the privileges that we have now, and others those that `user` gives.
inline int join_all(std::span<Descriptor> spaces, Descriptor& user) noexcept {
  for (Descriptor& space : spaces) join(space);
  int error = join(user);
  for (Descriptor& space : spaces) error = error != 0 ? error : join(space);
  return error;
}

/// Reads the numbers on one line of /proc/PID/status.
class StatusLine {
 public:
  StatusLine(std::string_view status, std::string_view heading) noexcept {
    const std::size_t start = status.find(heading);
    if (start == std::string_view::npos) return;
    status.remove_prefix(start + heading.size());
    if (const std::size_t end = status.find('\n'); end != std::string_view::npos) {
      rest_ = status.substr(0, end);
    }
  }

  template <class Number>
  bool next(Number& number, int base = 10) noexcept {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    const auto read = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number, base);
    rest_.remove_prefix(static_cast<std::size_t>(read.ptr - rest_.data()));
    return read.ec == std::errc{};
  }

 private:
  std::string_view rest_;
};

inline int limit_privileges(std::string_view status) noexcept {
  std::uint64_t bound = 0;
  if (!StatusLine{status, "\nCapBnd:"}.next(bound, 16)) return E2BIG;
  for (unsigned long bit = 0; bit < 64; ++bit) {
    const bool excess = ((bound >> bit) & 1U) == 0 && ::prctl(PR_CAPBSET_READ, bit) == 1;
    if (excess && ::prctl(PR_CAPBSET_DROP, bit) != 0) return errno;
  }
  ::prctl(PR_CAP_AMBIENT, long{PR_CAP_AMBIENT_CLEAR_ALL}, 0L, 0L, 0L);
  long no_new = 0;
  StatusLine{status, "\nNoNewPrivs:"}.next(no_new);
  return no_new == 0 || ::prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 ? 0 : errno;
}

inline int take_user(std::string_view status) noexcept {
  uid_t uid = 0;
  gid_t gid = 0;
  StatusLine uids{status, "\nUid:"};
  StatusLine gids{status, "\nGid:"};
  // The real id, and then the effective one.
  if (!uids.next(uid) || !uids.next(uid) || !gids.next(gid) || !gids.next(gid)) return E2BIG;
  std::array<gid_t, 1024> groups{};
  std::size_t count = 0;
  for (StatusLine line{status, "\nGroups:"}; count < groups.size() && line.next(groups[count]);) {
    ++count;
  }
  ::syscall(set_groups, count, groups.data());  // A user namespace may forbid it.
  return ::syscall(set_gid, gid) == 0 && ::syscall(set_uid, uid) == 0 ? 0 : errno;
}

/// Takes on the process's namespaces, root, working directory and bound on capabilities, and its
/// user if `as_its_user`. Its PID namespace is only for children: see `fork_sibling`.
inline int enter_namespaces(int process, bool as_its_user) noexcept {
  constexpr std::array names{"/proc/self/ns/cgroup", "/proc/self/ns/ipc", "/proc/self/ns/uts",
                             "/proc/self/ns/net",    "/proc/self/ns/pid", "/proc/self/ns/time",
                             "/proc/self/ns/mnt"};
  std::array<Descriptor, names.size()> spaces;
  Descriptor user;
  Descriptor root;
  Descriptor directory;
  int error = open_namespace(process, "/proc/self/ns/user", user);
  for (std::size_t i = 0; i < names.size() && error == 0; ++i) {
    error = open_namespace(process, names[i], spaces[i]);
  }
  if (error == 0) error = take_descriptor(::openat(process, "root", O_PATH), root);
  if (error == 0) error = take_descriptor(::openat(process, "cwd", O_PATH), directory);
  if (error != 0) return error;

  ::prctl(PR_SET_DUMPABLE, 0L);       // Until `exec` we hold a copy of the host's memory.
  ::syscall(set_groups, 0, nullptr);  // While we may.
  error = join_all(spaces, user);
  if (error != 0) return error;
  const bool in_place = is_same_file(root.get(), "/");
  if (::fchdir(root.get()) != 0 || (::chroot(".") != 0 && !in_place)) return errno;
  if (::fchdir(directory.get()) != 0) return errno;

  // Only now, so that it shows the ids of the user namespace.
  const Descriptor file{::openat(process, "status", O_RDONLY)};
  std::array<char, 16'384> text{};
  const ssize_t size = file ? ::read(file.get(), text.data(), text.size()) : -1;
  if (size < 0) return errno;
  const std::string_view status{text.data(), static_cast<std::size_t>(size)};
  error = limit_privileges(status);
  return error == 0 && as_its_user ? take_user(status) : error;
}

/// As `fork`, but the new process is a child of our parent, which can so wait for it and kill it.
inline pid_t fork_sibling() noexcept {
  constexpr long flags = CLONE_PARENT | SIGCHLD;
#ifdef __s390__
  return static_cast<pid_t>(::syscall(SYS_clone, 0L, flags, 0L, 0L, 0L));
#else
  return static_cast<pid_t>(::syscall(SYS_clone, flags, 0L, 0L, 0L, 0L));
#endif
}

}  // namespace in_child

}  // namespace probekit::detail
