#pragma once

// Finding processes, which Linux allows only through /proc.

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <concepts>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include <probekit/detail/os/linux/calls.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

/// True until we have reaped it. So long, its id can pass to no other process, group or session.
inline bool is_our_child(pid_t pid) noexcept {
  siginfo_t info{};
  return ::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/// Visits the next hundred or so processes that `proc`, a descriptor of /proc, lists. False at the
/// end. It allocates nothing, so the subreaper can call it.
template <std::invocable<pid_t> Visit>
bool visit_next_processes(int proc, const Visit& visit) noexcept {
  alignas(dirent64) char entries[4096];  // NOLINT(*-avoid-c-arrays)
  // With room to spare, since an entry is shorter than its type.
  const long size = ::syscall(SYS_getdents64, proc, entries, sizeof entries - sizeof(dirent64));
  for (long offset = 0; offset < size;) {
    const auto* const entry = reinterpret_cast<const dirent64*>(entries + offset);
    pid_t pid = 0;
    for (const char* digit = entry->d_name; *digit >= '0' && *digit <= '9'; ++digit) {
      pid = pid * 10 + (*digit - '0');
    }
    if (pid != 0) visit(pid);
    offset += entry->d_reclen;
  }
  return size > 0;
}

/// Kills a process that was seen in `session`, unless its id has since passed to a stranger.
inline void kill_session_member(pid_t pid, pid_t session) noexcept {
  Descriptor process;
  open_process(pid, process);
  if (::getsid(pid) != session) return;
  if (process && ::syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0) == 0) return;
  // Without a pidfd, the kernel would have to go through all its ids between these two calls.
  if (::getsid(pid) == session) ::kill(pid, SIGKILL);
}

/// The machine's processes. It holds its descriptors, to work when there are none to spare.
/// Without /proc it finds nothing.
class ProcessTable {
 public:
  /// Opens what is not open yet.
  void open() noexcept {
    if (!directory_) directory_.reset(::open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!load_) load_.reset(::openat(directory_.get(), "loadavg", O_RDONLY | O_CLOEXEC));
  }

  /// The id that the kernel gave out last; 0 if unknown. Ids rise until they wrap around.
  pid_t newest() const noexcept {
    std::array<char, 128> text{};
    if (::pread(load_.get(), text.data(), text.size() - 1, 0) <= 0) return 0;
    const char* const last_field = std::strrchr(text.data(), ' ');
    return last_field == nullptr ? 0 : static_cast<pid_t>(std::strtol(last_field, nullptr, 10));
  }

  void rewind() const noexcept { ::lseek(directory_.get(), 0, SEEK_SET); }

  /// Visits some more of the listing. False at its end.
  template <std::invocable<pid_t> Visit>
  bool visit_next(const Visit& visit) const noexcept {
    return visit_next_processes(directory_.get(), visit);
  }

  /// Visits each id given out since `pid`, those given out meanwhile too. False if that would be
  /// more than `most`, or if they have wrapped around.
  template <std::invocable<pid_t> Visit>
  bool for_each_since(pid_t pid, int most, const Visit& visit) const noexcept {
    const pid_t limit = pid + most;
    while (true) {
      const pid_t last = newest();
      if (last == 0 || last < pid || last > limit) return false;
      if (last == pid) return true;
      while (pid < last) visit(++pid);
    }
  }

 private:
  Descriptor directory_;
  Descriptor load_;
};

}  // namespace probekit::detail
