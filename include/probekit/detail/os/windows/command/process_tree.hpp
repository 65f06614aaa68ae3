#pragma once

#include <array>
#include <optional>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/os/windows/command/spawn.hpp>
#include <probekit/detail/os/windows/descendants.hpp>
#include <probekit/detail/os/windows/job.hpp>
#include <probekit/detail/os/windows/process_table.hpp>
#include <probekit/detail/os/windows/signals.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

/// A command and what it starts: what a signal does to them, and which end with it. It knows no
/// event loop.
class ProcessTree {
 public:
  ProcessTree() = default;
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;

  ~ProcessTree() {
    constexpr DWORD patience_ms = 1000;
    if (!is_running()) return;
    kill();
    ::WaitForSingleObject(process_.get(), patience_ms);
  }

  Expected<void, Exit> start(const Command& command, const std::array<HANDLE, 3>& standard) {
    Expected<SpawnPlan, Exit> plan = plan_spawn(command);
    if (!plan) return plan.error();
    const auto containment = command.contain ? command.containment.lock() : nullptr;
    int number = 0;
    if (const DWORD error = containment ? job_.create_numbered(number) : job_.create()) {
      return preparation_fault(error);
    }
    Expected<Handle, Exit> process = spawn_process(std::move(*plan), standard, job_);
    if (!process) return process.error();
    process_ = std::move(*process);
    if (containment) containment->subreaper = number;
    is_contained_ = command.contain;
    keeps_descendants_ = command.keep_descendants && !command.contain;
    return {};
  }

  HANDLE process() const noexcept { return process_.get(); }
  DWORD pid() const noexcept { return ::GetProcessId(process_.get()); }
  bool keeps_descendants() const noexcept { return keeps_descendants_; }

  /// Every signal but those that kill, pause and resume is Ctrl-Break, the one event that can be
  /// aimed at a process group. False if that must be tried again: the command is not attached to
  /// our console, as none is in its first moments.
  bool send(int signal) {
    if (!is_running()) return true;
    const auto is_leader = [leader = pid()](DWORD each) { return each == leader; };
    if (signal == kill_signal) {
      kill();
    } else if (signal == pause_signal) {
      suspend_processes(is_leader);
    } else if (signal == resume_signal) {
      resume_processes(is_leader);
    } else if (has_console()) {
      if (!shares_our_console(pid())) return false;
      if (::GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, pid()) != FALSE) last_signal_ = signal;
    }
    return true;
  }

  /// How the command ended, once. Until then, and afterwards, nothing.
  std::optional<Exit> take_exit() {
    if (!is_running() || ::WaitForSingleObject(process_.get(), 0) != WAIT_OBJECT_0) return {};
    exited_ = true;
    DWORD code = 0;
    ::GetExitCodeProcess(process_.get(), &code);
    const bool was_killed = was_killed_ && code == killed_code;
    keeps_descendants_ ? job_.let_go() : kill();
    const int signal = was_killed ? kill_signal : code == interrupted_code ? last_signal_ : 0;
    return Exit{.code = signal == 0 ? static_cast<int>(code) : 128 + signal, .signal = signal};
  }

  /// True while what a contained command started has yet to go, and may hold its ports and files.
  bool is_unsettled() const noexcept { return is_contained_ && !job_.is_empty(); }

 private:
  static constexpr DWORD killed_code = 128 + kill_signal;
  /// That of a program which does not handle Ctrl-Break.
  static constexpr DWORD interrupted_code = STATUS_CONTROL_C_EXIT;

  bool is_running() const noexcept { return process_ && !exited_; }

  void kill() noexcept {
    was_killed_ = true;
    keeps_descendants_ = false;
    job_.terminate(killed_code);
  }

  Job job_;
  Handle process_;
  int last_signal_ = 0;
  bool is_contained_ = false;
  bool keeps_descendants_ = false;
  bool was_killed_ = false;
  bool exited_ = false;
};

}  // namespace probekit::detail
