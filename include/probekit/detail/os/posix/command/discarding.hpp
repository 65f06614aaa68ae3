#pragma once

#include <array>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/os/posix/command/spawn.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/pipe.hpp>
#include <probekit/detail/os/posix/thread.hpp>

namespace probekit::detail {

/// Keeps a pipe empty for as long as a hook's daemon writes to it, since closing it would kill
/// the daemon with SIGPIPE. A `cat` outlives even the agent; without a shell, a thread does it.
inline void discard_until_closed(Descriptor pipe) {
  set_blocking(pipe.get(), true);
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
    while (read_some(pipe.get(), buffer) > 0) {
    }
  });
}

}  // namespace probekit::detail
