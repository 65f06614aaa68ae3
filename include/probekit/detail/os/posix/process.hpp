#pragma once

// Calls on a process that has been started.

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

namespace probekit::detail {

using ProcessId = pid_t;

struct ProcessStatus {
  /// As `ps` shows it.
  char state = 'X';
  /// 0 if the process has gone.
  pid_t parent = 0;
};

/// How a process ended.
struct ProcessEnd {
  /// Its exit code, unless a signal killed it.
  int code = 0;
  int signal = 0;
};

/// macOS's `waitid` tells of a child that has stopped, too, though it was not asked to.
inline bool tells_of_end(const siginfo_t& info) noexcept {
  return info.si_pid != 0 && info.si_code != CLD_STOPPED && info.si_code != CLD_CONTINUED;
}

inline ProcessEnd end_of(const siginfo_t& info) noexcept {
  // macOS and FreeBSD give all of `exit(-1)`, where a shell and the kubelet see 255.
  if (info.si_code == CLD_EXITED) return {.code = info.si_status & 0xFF};
  return {.signal = info.si_status};
}

enum class ChildState : int { running, ended, not_ours };

/// Sets `end` if the child has ended, and leaves it unreaped.
inline ChildState look_at_child(pid_t pid, ProcessEnd& end) noexcept {
  siginfo_t info{};
  if (::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return ChildState::not_ours;
  }
  if (!tells_of_end(info)) return ChildState::running;
  end = end_of(info);
  return ChildState::ended;
}

/// True until we have reaped it. So long, its id can pass to no other process, group or session.
inline bool is_our_child(pid_t pid) noexcept {
  ProcessEnd end;
  return look_at_child(pid, end) != ChildState::not_ours;
}

/// Waits for one child of ours. True if it is gone.
inline bool reap(pid_t pid, int flags = 0) noexcept {
  pid_t reaped = 0;
  do {
    reaped = ::waitpid(pid, nullptr, flags);
  } while (reaped < 0 && errno == EINTR);
  return reaped != 0;
}

inline bool reap_if_ended(pid_t pid) noexcept { return reap(pid, WNOHANG); }

/// True if the kernel would throw children's exit statuses away.
inline bool exit_statuses_are_discarded() noexcept {
  struct sigaction action{};
  ::sigaction(SIGCHLD, nullptr, &action);
  return action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT) != 0;
}

inline bool signal_process(pid_t pid, int signal) noexcept { return ::kill(pid, signal) == 0; }

inline void kill_group(pid_t leader) noexcept { ::kill(-leader, SIGKILL); }

/// Negative if the process has gone.
inline pid_t session_of(pid_t pid) noexcept { return ::getsid(pid); }

inline void sleep_briefly() noexcept {
  const timespec length{.tv_sec = 0, .tv_nsec = 5'000'000};
  ::nanosleep(&length, nullptr);
}

}  // namespace probekit::detail
