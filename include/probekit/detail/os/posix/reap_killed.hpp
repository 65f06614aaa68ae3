#pragma once

#include <poll.h>

#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/process.hpp>
#include <probekit/detail/os/posix/thread.hpp>
#include <probekit/detail/os/processes.hpp>

namespace probekit::detail {

/// Reaps a child that has been killed, when there is no event loop left to do it. One that is
/// stuck in the kernel, on a dead mount say, is left to a thread.
inline void reap_killed(pid_t pid) {
  constexpr int patience_ms = 250;
  Descriptor process;
  open_process(pid, process);
  pollfd exit{.fd = process.get(), .events = POLLIN, .revents = 0};
  for (int waited_ms = 0; waited_ms < patience_ms; ++waited_ms) {
    if (reap_if_ended(pid)) return;
    ::poll(&exit, 1, 1);
  }
  run_detached([pid] { reap(pid); });
}

}  // namespace probekit::detail
