#pragma once

#include <sys/wait.h>

#include <cerrno>
#include <concepts>
#include <csignal>
#include <cstddef>
#include <utility>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/listing.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/process.hpp>
#include <probekit/detail/os/posix/socket.hpp>
#include <probekit/detail/os/posix/thread.hpp>

namespace probekit::detail {

/// A socket that becomes readable when our child exits. A thread waits for that, since the host's
/// `SIGCHLD` is not ours to handle.
inline int open_process(pid_t pid, Descriptor& process) {
  Descriptor far_end;
  int error = open_socket_pair(process, far_end);
  if (error != 0) return error;
  error = run_detached([pid, socket = std::move(far_end)] {
    siginfo_t info{};
    while (::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT) == 0 &&
           !tells_of_end(info)) {
      sleep_briefly();
    }
    // Closing would not do while a fork has a copy.
    shut_down_sending(socket.get());
  });
  if (error != 0) process.reset();
  return error;
}

inline constexpr std::size_t descriptors_to_watch_a_process = 2;

inline void kill_session_member(pid_t pid, pid_t session) noexcept {
  if (session_of(pid) == session) signal_process(pid, SIGKILL);
}

/// The machine's processes. Nothing tells which are new, so each search goes through them all.
class ProcessTable {
 public:
  void open() noexcept {}
  pid_t newest() const noexcept { return 0; }
  void rewind() const noexcept {}

  template <std::invocable<pid_t> Visit>
  bool visit_next(const Visit& visit) const noexcept {
    for_each_process(visit);
    return false;
  }

  template <std::invocable<pid_t> Visit>
  bool for_each_since(pid_t /*pid*/, int /*most*/, const Visit& /*visit*/) const noexcept {
    return false;
  }
};

}  // namespace probekit::detail
