#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/thread.hpp>
#include <probekit/detail/process/spawn.hpp>

namespace probekit::detail {

/// True if the kernel would throw children's exit statuses away.
inline bool exit_statuses_are_discarded() noexcept {
  struct sigaction action{};
  ::sigaction(SIGCHLD, nullptr, &action);
  return action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT) != 0;
}

/// Reaps a child that has been killed, when there is no event loop left to do it. One that is
/// stuck in the kernel, on a dead mount say, is left to a thread.
inline void reap_killed(pid_t pid) {
  constexpr int patience_ms = 250;
  Descriptor process;
  open_process(pid, process);
  pollfd exit{.fd = process.get(), .events = POLLIN, .revents = 0};
  for (int waited_ms = 0; waited_ms < patience_ms; ++waited_ms) {
    if (reap(pid, WNOHANG)) return;
    ::poll(&exit, 1, 1);
  }
  run_detached([pid] { reap(pid); });
}

/// Keeps a pipe empty for as long as a hook's daemon writes to it, since closing it would kill
/// the daemon with SIGPIPE. A `cat` outlives even the agent; without a shell, a thread does it.
inline void discard_until_closed(Descriptor pipe) {
  ::fcntl(pipe.get(), F_SETFL, 0);
  // A shell gives a background job /dev/null for input, unless it comes from another descriptor.
  const auto shell = spawn_command(
      {.argv = {"/bin/sh", "-c", "exec 3<&0; cat <&3 &"},
       .inherit_env = false,
       .working_directory = "/"},
      {.standard = {pipe.get(), SpawnSettings::null_device, SpawnSettings::null_device}});
  if (shell) {
    // The shell only forks, so this is as brief as the spawn itself.
    reap(*shell);
    return;
  }
  run_detached([pipe = std::move(pipe)] {
    std::array<char, 4096> buffer{};
    while (::read(pipe.get(), buffer.data(), buffer.size()) > 0) {
    }
  });
}

}  // namespace probekit::detail
