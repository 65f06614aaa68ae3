#pragma once

#include <sys/wait.h>

#include <csignal>
#include <memory>
#include <optional>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/os/linux/subreaper.hpp>
#include <probekit/detail/process/reaping.hpp>
#include <probekit/detail/process/session_killer.hpp>
#include <probekit/detail/process/spawn.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

/// A command and what it starts: which of them a signal reaches, and which end with it. It knows
/// no event loop. In a forked copy of the host it does nothing.
class ProcessTree {
 public:
  explicit ProcessTree(std::shared_ptr<SessionKiller> sessions) noexcept
      : sessions_(std::move(sessions)) {}

  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape): only without memory, for a child that will not die
  ~ProcessTree() {
    if (!is_ours()) return;
    send(SIGKILL);
    sessions_->kill_now(pid_);
    sessions_->remove(pid_);
    reap_killed(pid_);
  }

  Expected<void, Exit> start(const Command& command, const SpawnSettings& settings) {
    const auto pid = spawn_command(command, settings, command.contain ? &subreaper_ : nullptr);
    if (!pid) return pid.error();
    pid_ = *pid;
    keeps_descendants_ = command.keep_descendants && !command.contain;
    if (!command.contain) sessions_->add(pid_);
    return {};
  }

  /// Our child: the command, or its subreaper. 0 before the start and once reaped.
  pid_t pid() const noexcept { return pid_; }

  /// The command itself, while it runs.
  pid_t command_pid() const noexcept { return subreaper_ ? subreaper_.command_pid() : pid_; }

  bool keeps_descendants() const noexcept { return keeps_descendants_; }

  /// True if the rest of the session is still to be killed: call `settle` soon.
  bool is_unsettled() const noexcept { return unsettled_; }

  void send(int signal) noexcept {
    if (!is_ours() || !is_our_child(pid_)) return;
    if (subreaper_) return subreaper_.send(signal);
    // A leader that has changed user may be out of reach, and then goes on.
    const bool sent = ::kill(pid_, signal) == 0;
    if (signal != SIGKILL) return;
    keeps_descendants_ = false;
    ::kill(-pid_, SIGKILL);
    if (sent) unsettled_ = !sessions_->try_kill(pid_);
  }

  /// How the command ended, once. Until then, and afterwards, nothing.
  std::optional<Exit> take_exit() {
    if (has_exited()) return std::nullopt;
    siginfo_t info{};
    // Left unreaped for now: until then its id cannot pass to a stranger's group or session.
    if (::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
      sessions_->remove(std::exchange(pid_, 0));
      unsettled_ = false;
      return Exit{.error = Reason::agent_error,
                  .message = "the exit status was lost: this program reaped the child"};
    }
    if (info.si_pid == 0) return std::nullopt;
    exited_ = true;
    ProcessEnd end{.code = info.si_code, .status = info.si_status};
    if (subreaper_) {
      end = subreaper_.finish(end);
    } else if (!keeps_descendants_) {
      ::kill(-pid_, SIGKILL);
      unsettled_ = true;
    }
    settle();
    const int signal = end.code == CLD_EXITED ? 0 : end.status;
    return Exit{.code = signal == 0 ? end.status : 128 + signal, .signal = signal};
  }

  bool has_exited() const noexcept { return exited_ || pid_ == 0; }

  /// Kills the rest of the session if its turn has come, and then reaps a command that has ended.
  void settle() noexcept {
    unsettled_ = unsettled_ && !sessions_->try_kill(pid_);
    if (unsettled_ || !exited_ || pid_ == 0) return;
    sessions_->remove(pid_);
    reap(std::exchange(pid_, 0), WNOHANG);
  }

 private:
  bool is_ours() const noexcept { return pid_ != 0 && sessions_->belongs_to_this_process(); }

  std::shared_ptr<SessionKiller> sessions_;
  Subreaper subreaper_;
  pid_t pid_ = 0;
  bool keeps_descendants_ = false;
  bool unsettled_ = false;
  bool exited_ = false;
};

}  // namespace probekit::detail
