#pragma once

// Steps between `fork` and `exec`.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include <probekit/detail/os/listing.hpp>

namespace probekit::detail {

inline void reset_signal_actions() noexcept {
  constexpr int last_signal = 128;  // FreeBSD's NSIG leaves out its real-time signals.
  struct sigaction action{};
  action.sa_handler = SIG_DFL;
  for (int signal = 1; signal <= last_signal; ++signal) ::sigaction(signal, &action, nullptr);
}

inline bool copy_uninherited(int from, int to) noexcept {
  return ::dup2(from, to) == to && ::fcntl(to, F_SETFD, FD_CLOEXEC) == 0;
}

inline void close_from(int first) noexcept { close_listed_from(first); }

/// POSIX has no such thing, so a command outlives a subreaper that is killed.
inline bool die_with_parent() noexcept { return true; }

[[noreturn]] inline void exit_at_once(int code) noexcept { ::_exit(code); }

}  // namespace probekit::detail
