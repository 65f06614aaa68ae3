#pragma once

// Containment without privileges. A subreaper stands between the host and the command, so that
// each orphan of the command becomes its child, whatever its session. It kills them all when the
// command or the host ends.
//
// The two talk over a socket. The subreaper sends a `Spawned` and, at the end, a `ProcessEnd`.
// The host sends signals for the command, one byte each.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include <probekit/detail/os/linux/calls.hpp>
#include <probekit/detail/os/linux/process_table.hpp>
#include <probekit/detail/os/linux/release_memory.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/spawn.hpp>

namespace probekit::detail {

/// How a process ended, as `waitid` tells it.
struct ProcessEnd {
  int code;
  int status;
};

// All in here but `start` keeps to the rules in release_memory.hpp.
#pragma GCC visibility push(hidden)
namespace subreaper {

/// Where the subreaper keeps its end of the socket.
inline constexpr int host_socket = 0;

/// Waits for one of `signals`. False after a second without any, if `briefly`.
inline bool await_signal(const sigset_t& signals, bool briefly) noexcept {
  const long second[] = {1, 0};  // NOLINT(*-avoid-c-arrays): the kernel's timespec
  return ::syscall(SYS_rt_sigtimedwait, &signals, nullptr, briefly ? second : nullptr,
                   long{NSIG / 8}) > 0;
}

/// Passes on the signals that the host has sent. False if it has closed the socket.
inline bool forward_signals(pid_t command) noexcept {
  unsigned char signal = 0;
  long count = 0;
  while ((count = ::syscall(SYS_read, host_socket, &signal, sizeof signal)) > 0) {
    ::syscall(SYS_kill, command, int{signal});
  }
  return count != 0;
}

/// Reaps orphans. True if the command has ended too, which is left unreaped.
inline bool reap_orphans(pid_t command, ProcessEnd& end) noexcept {
  while (true) {
    siginfo_t info;
    info.si_pid = 0;
    ::syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT, nullptr);
    if (info.si_pid == 0) return false;
    if (info.si_pid == command) {
      end.code = info.si_code;
      end.status = info.si_status;
      return true;
    }
    ::syscall(SYS_wait4, info.si_pid, nullptr, 0, nullptr);
  }
}

/// Kills each child, and its group, which no fork can outrun. False if there is none that we may.
inline bool kill_children() noexcept {
  const auto proc = static_cast<int>(::syscall(SYS_openat, AT_FDCWD, "/proc", O_RDONLY));
  bool killed = false;
  const auto kill_if_child = [&killed](pid_t pid) {
    if (!is_our_child(pid)) return;
    if (::syscall(SYS_kill, pid, SIGKILL) == 0) killed = true;
    const long group = ::syscall(SYS_getpgid, pid);
    if (group > 1) ::syscall(SYS_kill, -group, SIGKILL);
  };
  while (visit_next_processes(proc, kill_if_child)) {
  }
  ::syscall(SYS_close, proc);
  return killed;
}

/// The children of those that die become ours, so this goes on until there are none.
inline void kill_descendants(const sigset_t& signals) noexcept {
  constexpr int patience_seconds = 10;  // For one that is stuck in the kernel.
  for (int waited = 0; waited < patience_seconds;) {
    long reaped = 0;
    while ((reaped = ::syscall(SYS_wait4, -1, nullptr, WNOHANG, nullptr)) > 0) waited = 0;
    if (reaped < 0 || !kill_children()) return;
    if (!await_signal(signals, true)) ++waited;
  }
}

/// Leaves the host's session and descriptors, and starts the command.
inline Spawned start(SpawnPlan plan, int socket) noexcept {
  ::setsid();
  ::prctl(PR_SET_NAME, "probekit-reaper");
  // The signal also comes when only the host's thread ends, so it is a mere cue to look.
  const bool ready =
      ::prctl(PR_SET_CHILD_SUBREAPER, 1L) == 0 && ::prctl(PR_SET_PDEATHSIG, long{SIGCHLD}) == 0;
  plan.dies_with_parent = true;
  const Spawned command = ready ? spawn_process(plan) : Spawned{.error = errno};
  ::dup2(socket, host_socket);
  ::closefrom(host_socket + 1);
  [[maybe_unused]] const int moved = ::chdir("/");
  ::fcntl(host_socket, F_SETOWN, ::getpid());
  ::fcntl(host_socket, F_SETFL, O_NONBLOCK | O_ASYNC);
  return command;
}

/// The subreaper's whole life. Every signal is blocked throughout.
[[noreturn, gnu::noinline]] inline void run(const SpawnPlan& plan, int socket,
                                            pid_t host) noexcept {
  sigset_t signals{};
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigaddset(&signals, SIGIO);
  const Spawned command = start(plan, socket);
  ::syscall(SYS_write, host_socket, &command, sizeof command);
  if (command.error == 0) {
    ProcessEnd end{.code = CLD_KILLED, .status = SIGKILL};
    release_memory();
    // The socket does not tell of the host's death while a forked copy holds it open.
    while (::syscall(SYS_getppid) == host && forward_signals(command.pid) &&
           !reap_orphans(command.pid, end)) {
      await_signal(signals, false);
    }
    ::syscall(SYS_kill, -command.pid, SIGKILL);
    kill_descendants(signals);
    ::syscall(SYS_write, host_socket, &end, sizeof end);
  }
  // At an exit, Valgrind would run the C library's clean-up on the released memory.
  while (true) ::syscall(SYS_kill, ::syscall(SYS_getpid), SIGKILL);
}

}  // namespace subreaper
#pragma GCC visibility pop

/// The host's side of a subreaper.
class Subreaper {
 public:
  explicit operator bool() const noexcept { return static_cast<bool>(socket_); }

  /// Starts the command under a new subreaper. The id is the subreaper's, which exits last.
  Spawned spawn(const SpawnPlan& plan) noexcept {
    Descriptor far_end;
    if (const int error = open_socket_pair(socket_, far_end)) return {.error = error};
    Spawned started = fork_and_run(plan, far_end.get());
    far_end.reset();
    // One that was killed before its report is taken for a command that was.
    Spawned command;
    if (started.error == 0 && read_report(socket_.get(), command) && command.error != 0) {
      reap(started.pid);
      started = command;
    }
    if (started.error != 0) socket_.reset();
    return started;
  }

  /// Has a signal sent to the command.
  void send(int signal) const noexcept {
    if (signal <= 0 || signal >= NSIG) return;
    const auto number = static_cast<unsigned char>(signal);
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
  static Spawned fork_and_run(const SpawnPlan& plan, int socket) noexcept {
    const BlockedSignals blocked;
    const pid_t host = ::getpid();
    // `_Fork` runs none of the host's fork handlers.
    const pid_t pid = is_sanitized ? ::fork() : ::_Fork();
    if (pid == 0) subreaper::run(plan, socket, host);
    return pid < 0 ? Spawned{.error = errno} : Spawned{.pid = pid};
  }

  Descriptor socket_;
};

}  // namespace probekit::detail
