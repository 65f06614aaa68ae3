#pragma once

#include <csignal>
#include <memory>
#include <optional>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/os/posix/command/session_killer.hpp>
#include <probekit/detail/os/posix/command/spawn.hpp>
#include <probekit/detail/os/posix/process.hpp>
#include <probekit/detail/os/posix/reap_killed.hpp>
#include <probekit/detail/os/posix/subreaper.hpp>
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
  ProcessId pid() const noexcept { return pid_; }

  /// The command itself, while it runs.
  ProcessId command_pid() const noexcept { return subreaper_ ? subreaper_.command_pid() : pid_; }

  bool keeps_descendants() const noexcept { return keeps_descendants_; }

  /// True if the rest of the session is still to be killed: call `settle` soon.
  bool is_unsettled() const noexcept { return unsettled_; }

  void send(int signal) noexcept {
    if (!is_ours() || !is_our_child(pid_)) return;
    if (subreaper_) return subreaper_.send(signal);
    // A leader that has changed user may be out of reach, and then goes on.
    const bool sent = signal_process(pid_, signal);
    if (signal != SIGKILL) return;
    keeps_descendants_ = false;
    kill_group(pid_);
    if (sent) unsettled_ = !sessions_->try_kill(pid_);
  }

  /// How the command ended, once. Until then, and afterwards, nothing.
  std::optional<Exit> take_exit() {
    if (has_exited()) return std::nullopt;
    ProcessEnd end;
    // Left unreaped for now: until then its id cannot pass to a stranger's group or session.
    const ChildState state = look_at_child(pid_, end);
    if (state == ChildState::not_ours) {
      sessions_->remove(std::exchange(pid_, 0));
      unsettled_ = false;
      return Exit{.error = Reason::agent_error,
                  .message = "the exit status was lost: this program reaped the child"};
    }
    if (state == ChildState::running) return std::nullopt;
    exited_ = true;
    if (subreaper_) {
      end = subreaper_.finish(end);
    } else if (!keeps_descendants_) {
      kill_group(pid_);
      unsettled_ = true;
    }
    settle();
    return Exit{.code = end.signal == 0 ? end.code : 128 + end.signal, .signal = end.signal};
  }

  bool has_exited() const noexcept { return exited_ || pid_ == 0; }

  /// Kills the rest of the session if its turn has come, and then reaps a command that has ended.
  void settle() noexcept {
    unsettled_ = unsettled_ && !sessions_->try_kill(pid_);
    if (unsettled_ || !exited_ || pid_ == 0) return;
    sessions_->remove(pid_);
    reap_if_ended(std::exchange(pid_, 0));
  }

 private:
  bool is_ours() const noexcept { return pid_ != 0 && sessions_->belongs_to_this_process(); }

  std::shared_ptr<SessionKiller> sessions_;
  Subreaper subreaper_;
  ProcessId pid_ = 0;
  bool keeps_descendants_ = false;
  bool unsettled_ = false;
  bool exited_ = false;
};

}  // namespace probekit::detail
