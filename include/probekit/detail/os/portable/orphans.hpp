#pragma once

// POSIX gives every orphan to process 1, so a subreaper can end only its command's session.

#include <fcntl.h>
#include <sys/select.h>
#include <sys/wait.h>

#include <csignal>
#include <ctime>

#include <probekit/detail/os/listing.hpp>
#include <probekit/detail/os/posix/process.hpp>

namespace probekit::detail {

inline constexpr bool adopts_orphans = false;

namespace subreaper {

/// Only a signal that has a handler ends `pselect`.
inline bool prepare() noexcept {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  return ::sigaction(SIGCHLD, &action, nullptr) == 0;
}

inline void settle(int socket) noexcept { ::fcntl(socket, F_SETFL, O_NONBLOCK); }

inline void await_news(int socket) noexcept {
  // Nothing tells of the host's death while a forked copy of it holds the socket open.
  const timespec interval{.tv_sec = 0, .tv_nsec = 250'000'000};
  sigset_t blocked{};
  sigfillset(&blocked);
  sigdelset(&blocked, SIGCHLD);
  fd_set readable{};
  FD_SET(socket, &readable);
  ::pselect(socket + 1, &readable, nullptr, nullptr, &interval, &blocked);
}

/// False if there is none that we may kill.
inline bool kill_session(pid_t leader) noexcept {
  bool killed = false;
  for_each_process([leader, &killed](pid_t pid) {
    if (session_of(pid) != leader || process_status(pid).state == 'Z') return;
    if (signal_process(pid, SIGKILL)) killed = true;
  });
  return killed;
}

inline void kill_descendants(pid_t command) noexcept {
  constexpr int most_tries = 2000;  // Ten seconds, for one that is stuck in the kernel.
  for (int tries = 0; tries < most_tries && kill_session(command); ++tries) sleep_briefly();
  reap_if_ended(command);
}

}  // namespace subreaper

}  // namespace probekit::detail
