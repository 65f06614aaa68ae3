#pragma once

#include <sys/mman.h>
#include <sys/sysctl.h>
#include <sys/types.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <libproc.h>
#else
#include <sys/user.h>
#endif

#include <array>
#include <concepts>
#include <cstddef>
#include <span>

#include <probekit/detail/os/posix/limits.hpp>
#include <probekit/detail/os/posix/process.hpp>

namespace probekit::detail {

#if defined(__APPLE__)

inline constexpr int all_processes = KERN_PROC_ALL;

inline pid_t id_in(const kinfo_proc& entry) noexcept { return entry.kp_proc.p_pid; }
inline pid_t parent_in(const kinfo_proc& entry) noexcept { return entry.kp_eproc.e_ppid; }
inline int state_in(const kinfo_proc& entry) noexcept { return entry.kp_proc.p_stat; }

/// macOS has no `closefrom`, and its limit on descriptors may be in the millions.
inline void close_listed_from(int first) noexcept {
  std::array<proc_fdinfo, 256> entries{};
  for (bool closed_any = true; closed_any;) {
    const int size = ::proc_pidinfo(::getpid(), PROC_PIDLISTFDS, 0, entries.data(), sizeof entries);
    if (size <= 0) return close_each_from(first);
    closed_any = false;
    const std::size_t count = static_cast<std::size_t>(size) / sizeof(proc_fdinfo);
    for (const proc_fdinfo& entry : std::span{entries}.first(count)) {
      if (entry.proc_fd >= first && ::close(entry.proc_fd) == 0) closed_any = true;
    }
  }
}

inline std::size_t count_descriptors() noexcept { return count_descriptors_in("/dev/fd"); }

#else

/// `KERN_PROC_ALL` would list each thread.
inline constexpr int all_processes = KERN_PROC_PROC;

inline pid_t id_in(const kinfo_proc& entry) noexcept { return entry.ki_pid; }
inline pid_t parent_in(const kinfo_proc& entry) noexcept { return entry.ki_ppid; }
inline int state_in(const kinfo_proc& entry) noexcept { return entry.ki_stat; }

inline void close_listed_from(int first) noexcept { ::closefrom(first); }

inline std::size_t count_descriptors() noexcept {
  const std::array<int, 4> name{CTL_KERN, KERN_PROC, KERN_PROC_NFDS, 0};
  int count = 0;
  std::size_t size = sizeof count;
  ::sysctl(name.data(), name.size(), &count, &size, nullptr, 0);
  return static_cast<std::size_t>(count);
}

#endif

template <std::invocable<pid_t> Visit>
void for_each_process(const Visit& visit) noexcept {
  std::array<int, 3> name{CTL_KERN, KERN_PROC, all_processes};
  std::size_t room = 0;
  if (::sysctl(name.data(), name.size(), nullptr, &room, nullptr, 0) != 0) return;
  room *= 2;  // For those that are born meanwhile.
  void* const memory = ::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) return;
  if (std::size_t size = room; ::sysctl(name.data(), name.size(), memory, &size, nullptr, 0) == 0) {
    const std::span entries{static_cast<const kinfo_proc*>(memory), size / sizeof(kinfo_proc)};
    for (const kinfo_proc& entry : entries) {
      // 0 is the kernel here, but to `kill` and `getsid` it is the caller.
      if (id_in(entry) != 0) visit(id_in(entry));
    }
  }
  ::munmap(memory, room);
}

inline ProcessStatus process_status(pid_t pid) noexcept {
  std::array<int, 4> name{CTL_KERN, KERN_PROC, KERN_PROC_PID, pid};
  kinfo_proc entry{};
  std::size_t size = sizeof entry;
  if (::sysctl(name.data(), name.size(), &entry, &size, nullptr, 0) != 0 || size == 0) return {};
  const int state = state_in(entry);
  const char ended_or_running = state == SZOMB ? 'Z' : 'R';
  return {.state = state == SSTOP ? 'T' : ended_or_running, .parent = parent_in(entry)};
}

}  // namespace probekit::detail
