#pragma once

// Finding processes, which Linux allows only through /proc.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <concepts>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <cstring>

#include <probekit/detail/os/linux/listing.hpp>
#include <probekit/detail/os/linux/system_calls.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

/// A descriptor that becomes readable when the process exits.
inline int open_process(pid_t pid, Descriptor& process) noexcept {
  return take_descriptor(static_cast<int>(::syscall(sys_pidfd_open, pid, 0)), process);
}

/// How many descriptors `open_process` takes.
inline constexpr std::size_t descriptors_to_watch_a_process = 1;

/// Kills a process that was seen in `session`, unless its id has since passed to a stranger.
inline void kill_session_member(pid_t pid, pid_t session) noexcept {
  Descriptor process;
  open_process(pid, process);
  if (::getsid(pid) != session) return;
  if (process && ::syscall(sys_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0) == 0) return;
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
    return visit_next_numbers(directory_.get(), visit);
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
