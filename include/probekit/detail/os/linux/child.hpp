#pragma once

// Steps between `vfork` and `exec`, which run in the host's memory.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>

#include <probekit/detail/os/linux/listing.hpp>
#include <probekit/detail/os/linux/system_calls.hpp>

namespace probekit::detail {

/// A fork that runs none of the host's `pthread_atfork` handlers, where the C library has one.
inline pid_t fork_to_execute() noexcept {
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
  return ::_Fork();
#else
  return ::fork();
#endif
}

inline void reset_signal_actions() noexcept {
  // All zeros are SIG_DFL in every layout. `sigaction` would refuse the C library's own signals.
  const std::array<std::uint64_t, 8> default_action{};
  for (int signal = 1; signal < NSIG; ++signal) {
    ::syscall(SYS_rt_sigaction, signal, default_action.data(), nullptr, NSIG / 8);
  }
}

inline bool copy_uninherited(int from, int to) noexcept {
  return ::dup3(from, to, O_CLOEXEC) == to;
}

inline void close_from(int first) noexcept {
  if (::syscall(sys_close_range, first, ~0U, 0) != 0) close_listed_from(first);
}

inline bool die_with_parent() noexcept { return ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0; }

[[noreturn]] inline void exit_at_once(int code) noexcept {
  // ThreadSanitizer's `_exit` would flush the host's buffered output a second time.
  while (true) ::syscall(SYS_exit_group, code);
}

}  // namespace probekit::detail
