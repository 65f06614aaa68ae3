#pragma once

// A process's descendants, whatever their sessions. Nothing here allocates, so the subreaper can
// call it.

#include <csignal>

#include <probekit/detail/os/listing.hpp>
#include <probekit/detail/os/posix/process.hpp>
#include <probekit/detail/os/processes.hpp>

namespace probekit::detail {

inline bool has_ancestor(pid_t pid, pid_t ancestor) noexcept {
  while (pid > 1) {
    pid = process_status(pid).parent;
    if (pid == ancestor) return pid != 0;
  }
  return false;
}

/// Where nobody adopts an orphan, its session still tells where it came from.
inline bool descends_from(pid_t pid, pid_t ancestor) noexcept {
  return has_ancestor(pid, ancestor) ||
         (!adopts_orphans && has_ancestor(session_of(pid), ancestor));
}

/// Stops them all, those that are born meanwhile too. False if some still run after many tries.
inline bool pause_descendants(pid_t ancestor) noexcept {
  constexpr int most_tries = 2000;
  for (int tries = 0; tries < most_tries; ++tries) {
    bool some_run = false;
    for_each_process([&](pid_t pid) {
      if (!descends_from(pid, ancestor)) return;
      ::kill(pid, SIGSTOP);
      // One that waits inside the kernel, as for its `vfork` child, stops on its way out.
      const char state = process_status(pid).state;
      some_run = some_run || state == 'R' || state == 'S';
    });
    if (!some_run) return true;
    sleep_briefly();
  }
  return false;
}

inline void resume_descendants(pid_t ancestor) noexcept {
  for_each_process([ancestor](pid_t pid) {
    if (descends_from(pid, ancestor)) ::kill(pid, SIGCONT);
  });
}

}  // namespace probekit::detail
