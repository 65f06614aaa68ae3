#pragma once

// How a subreaper comes by its command's orphans, and ends them. Every signal is blocked in it.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include <probekit/detail/os/linux/listing.hpp>
#include <probekit/detail/os/linux/shared_mappings.hpp>
#include <probekit/detail/os/posix/process.hpp>

namespace probekit::detail {

inline constexpr bool adopts_orphans = true;

namespace subreaper {

/// Before the command starts. False, with `errno` set, on failure.
inline bool prepare() noexcept {
  ::prctl(PR_SET_NAME, "probekit-reaper");
  // The signal also comes when only the host's thread ends, so it is a mere cue to look.
  return ::prctl(PR_SET_CHILD_SUBREAPER, 1L) == 0 && ::prctl(PR_SET_PDEATHSIG, long{SIGCHLD}) == 0;
}

/// After the command has started.
inline void settle(int socket) noexcept {
  unmap_shared_mappings();
  ::fcntl(socket, F_SETOWN, ::getpid());
  ::fcntl(socket, F_SETFL, O_NONBLOCK | O_ASYNC);
}

/// False if none came in time.
inline bool await_signal(const timespec* timeout) noexcept {
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGIO);
  return ::sigtimedwait(&signals, nullptr, timeout) > 0;
}

/// Returns when a child or the host may have ended, or the socket may be readable.
inline void await_news(int /*socket*/) noexcept { await_signal(nullptr); }

/// Kills each child, and its group, which no fork can outrun. False if there is none that we may.
inline bool kill_children() noexcept {
  bool killed = false;
  for_each_process([&killed](pid_t pid) {
    if (!is_our_child(pid)) return;
    if (::kill(pid, SIGKILL) == 0) killed = true;
    const pid_t group = ::getpgid(pid);
    if (group > 1) ::kill(-group, SIGKILL);
  });
  return killed;
}

/// The children of those that die become ours, so this goes on until there are none.
inline void kill_descendants(pid_t /*command*/) noexcept {
  constexpr int patience_seconds = 10;  // For one that is stuck in the kernel.
  const timespec second{.tv_sec = 1, .tv_nsec = 0};
  for (int waited = 0; waited < patience_seconds;) {
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG)) > 0) waited = 0;
    if (reaped < 0 || !kill_children()) return;
    if (!await_signal(&second)) ++waited;
  }
}

}  // namespace subreaper

}  // namespace probekit::detail
