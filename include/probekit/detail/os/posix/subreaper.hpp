#pragma once

// Containment without privileges. A subreaper stands between the host and the command, so that
// each orphan of the command becomes its child, whatever its session. It kills them all when the
// command or the host ends. Where there is no adopting of orphans, it kills the command's session.
//
// The two talk over a socket. The subreaper sends a `Spawned` and, at the end, a `ProcessEnd`.
// The host sends signals for the command, one byte each.

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/posix/descendants.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/process.hpp>
#include <probekit/detail/os/posix/socket.hpp>
#include <probekit/detail/os/posix/spawn.hpp>
#include <probekit/detail/os/processes.hpp>

namespace probekit::detail {

/// What a test's service asks of its subreaper, and learns of it.
struct Containment {
  /// Sent if the host dies, so that a server can remove its shared memory. 0 for none.
  int stop_signal = 0;
  /// The time from that to `SIGKILL`.
  std::chrono::nanoseconds grace{};
  /// A descriptor above 2 that stays open until all the processes have ended. -1 for none.
  int held = -1;
  /// Set by the start.
  pid_t subreaper = 0;
};

// It is a fork of a program with threads, so it neither allocates nor takes a lock.
namespace subreaper {

/// Where the subreaper keeps its end of the socket.
inline constexpr int host_socket = 0;

/// Passes on the signals that the host has sent. False if it has closed the socket.
inline bool forward_signals(pid_t command) noexcept {
  unsigned char signal = 0;
  ssize_t count = 0;
  while ((count = ::read(host_socket, &signal, sizeof signal)) > 0) {
    ::kill(command, int{signal});
  }
  return count != 0;
}

/// Reaps orphans. True if the command has ended too, which is left unreaped.
inline bool reap_orphans(pid_t command, ProcessEnd& end) noexcept {
  while (true) {
    siginfo_t info{};
    ::waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
    if (!tells_of_end(info)) return false;
    if (info.si_pid == command) {
      end = end_of(info);
      return true;
    }
    reap(info.si_pid);
  }
}

/// Gives the command its signal and grace period. What it started gets none, since `initdb`'s child
/// would die without removing its shared memory.
inline void stop_gracefully(pid_t command, const Containment& containment) noexcept {
  const auto deadline = std::chrono::steady_clock::now() + containment.grace;
  resume_descendants(::getpid());
  ::kill(command, containment.stop_signal);
  ProcessEnd end{};
  while (!reap_orphans(command, end) && std::chrono::steady_clock::now() < deadline) {
    sleep_briefly();
  }
}

/// Leaves the host's session and descriptors, and starts the command.
inline Spawned start(SpawnPlan plan, int socket, int held) noexcept {
  ::setsid();
  const bool ready = prepare();
  plan.dies_with_parent = true;
  const Spawned command = ready ? spawn_process(plan) : Spawned{.error = errno};
  ::dup2(socket, host_socket);
  close_from(1 + (held < 0 ? host_socket : ::dup2(held, host_socket + 1)));
  [[maybe_unused]] const int moved = ::chdir("/");
  settle(host_socket);
  return command;
}

/// The subreaper's whole life. Every signal is blocked throughout.
[[noreturn, gnu::noinline]] inline void run(const SpawnPlan& plan, const Containment& containment,
                                            int socket, pid_t host) noexcept {
  const Spawned command = start(plan, socket, containment.held);
  ::send(host_socket, &command, sizeof command, quiet_send_flags);
  if (command.error == 0) {
    ProcessEnd end{.signal = SIGKILL};
    // The socket does not tell of the host's death while a forked copy holds it open.
    const auto serve_host = [&] { return ::getppid() == host && forward_signals(command.pid); };
    bool has_host = true;
    while ((has_host = serve_host()) && !reap_orphans(command.pid, end)) {
      await_news(host_socket);
    }
    if (!has_host && containment.stop_signal != 0) stop_gracefully(command.pid, containment);
    kill_group(command.pid);
    kill_descendants(command.pid);
    ::send(host_socket, &end, sizeof end, quiet_send_flags);
  }
  ::_exit(0);
}

}  // namespace subreaper

/// The host's side of a subreaper.
class Subreaper {
 public:
  explicit operator bool() const noexcept { return static_cast<bool>(socket_); }

  /// Starts the command under a new subreaper. The id is the subreaper's, which exits last.
  Spawned spawn(const SpawnPlan& plan, Containment* containment = nullptr) noexcept {
    Descriptor far_end;
    if (const int error = open_socket_pair(socket_, far_end)) return {.error = error};
    Spawned started = fork_and_run(plan, containment ? *containment : Containment{}, far_end.get());
    if (containment) containment->subreaper = started.pid;
    far_end.reset();
    // One that was killed before its report is taken for a command that was.
    Spawned command;
    if (started.error == 0 && read_report(socket_.get(), command) && command.error != 0) {
      reap(started.pid);
      started = command;
    }
    if (started.error != 0) socket_.reset();
    command_pid_ = command.pid != 0 ? command.pid : started.pid;
    return started;
  }

  pid_t command_pid() const noexcept { return command_pid_; }

  /// Has a signal sent to the command.
  void send(int signal) const noexcept {
    const auto number = static_cast<unsigned char>(signal);
    if (signal <= 0 || signal != number) return;
    ::send(socket_.get(), &number, sizeof number, quiet_send_flags);
  }

  /// How the command ended, given how the subreaper did. If that was killed, so was the command.
  ProcessEnd finish(ProcessEnd own) noexcept {
    ProcessEnd end{};
    const bool told = ::recv(socket_.get(), &end, sizeof end, MSG_DONTWAIT) == sizeof end;
    socket_.reset();
    return told ? end : own;
  }

 private:
  static Spawned fork_and_run(const SpawnPlan& plan, const Containment& containment,
                              int socket) noexcept {
    const BlockedSignals blocked;
    const pid_t host = ::getpid();
    const pid_t pid = ::fork();
    if (pid == 0) subreaper::run(plan, containment, socket, host);
    return pid < 0 ? Spawned{.error = errno} : Spawned{.pid = pid};
  }

  Descriptor socket_;
  pid_t command_pid_ = 0;
};

}  // namespace probekit::detail
