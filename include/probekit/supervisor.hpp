#pragma once

#include <memory>
#include <string>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/completion.hpp>
#include <probekit/detail/async/initiate.hpp>
#include <probekit/detail/os/posix/owner_process.hpp>
#include <probekit/detail/settings/make_command.hpp>
#include <probekit/detail/supervisor/supervisor_impl.hpp>
#include <probekit/error.hpp>
#include <probekit/lifecycle.hpp>
#include <probekit/monitor.hpp>
#include <probekit/runner.hpp>
#include <probekit/substitution.hpp>
#include <probekit/supervisor_events.hpp>
#include <probekit/workload.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Keeps one workload running, as the kubelet keeps a container: it starts the process, runs its
/// hooks and probes, kills it when it is unhealthy, and restarts it with back-off.
///
/// Like a socket, it is used on its executor, which must be a strand if several threads run the
/// context. The context has work from `start` until the end. An exception from a callback
/// propagates from the context's `run()`, and supervision carries on when that is called again.
/// The supervisor and its context may be destroyed in either order.
class Supervisor {
 public:
  /// A supervisor with no workload yet.
  explicit Supervisor(const Executor& executor, SupervisorOptions options = {})
      : audience_(std::make_shared<detail::Audience>(detail::Audience{std::move(options)})),
        keeper_(std::make_shared<std::weak_ptr<detail::Keeper>>()),
        monitor_(std::make_shared<Monitor>(executor, monitor_options())) {}

  /// Takes over the workload of `other`, which may then only be destroyed.
  Supervisor(Supervisor&& other) noexcept = default;
  Supervisor& operator=(Supervisor&&) = delete;

  /// Kills the process and its session at once, with no preStop. No callback comes afterwards;
  /// waits that are pending complete as cancelled. In a forked copy of the program it kills
  /// nothing.
  ~Supervisor() {
    if (!audience_) return;
    audience_->dismissed = true;
    if (const auto keeper = active(); keeper && owner_.is_this_process()) keeper->abandon();
  }

  /// Where the process's events, hooks, probes and the callbacks run.
  const Executor& get_executor() const noexcept { return monitor_->get_executor(); }

  /// The monitor that probes the workload, to read snapshots or feed a health endpoint from any
  /// thread. It has the workload's one target from `start` on.
  const Monitor& monitor() const noexcept { return *monitor_; }

  /// Starts the process through `runner`. It is an error if `validate` refuses the workload, if its
  /// command cannot be expanded, or if this supervisor has had one already. A command that cannot
  /// start is no error here: it is an `exited` event, and the restart policy applies.
  template <Runner R = DefaultRunner>
  Expected<void> start(Workload workload, R runner = {}) {
    return launch(std::move(workload), detail::erase_runner(std::move(runner)));
  }

  /// Begins to stop the workload for good: preStop, the stop signal, then `SIGKILL` when the grace
  /// period ends. As for a deleted pod, that period is at least 1 s (or `min_termination_grace`, if
  /// less), and readiness is probed to the last. A termination that is under way goes on, and can
  /// only get shorter. Before `start` and after the end it does nothing. It is an error, and
  /// nothing is done, if `validate` refuses the options.
  Expected<void> stop(const StopOptions& options = {}) {
    if (Expected<void> valid = validate(options); !valid) return valid;
    if (const auto keeper = active()) keeper->stop(options);
    return {};
  }

  /// Stops the workload for good with `SIGKILL` now, cutting short any hook or grace period.
  void kill() {
    if (const auto keeper = active()) keeper->kill();
  }

  /// Waits until the process has ended and will not be restarted, and gives its last exit. The
  /// signature is `void(Exit)`. It completes once, never inline, on the handler's executor, after
  /// the last event. Any type of cancellation ends this wait alone, with `Reason::cancelled` as the
  /// error. Any number may be pending. Before `start`, it completes with `Reason::agent_error`.
  template <asio::completion_token_for<void(Exit)> Token = detail::DefaultToken>
  auto async_wait(Token&& token = {}) & {
    return detail::initiate<Exit, Token>(*this, token, [this](auto handler) {
      const auto slot = asio::get_associated_cancellation_slot(handler);
      const auto waiter =
          add_waiter(detail::make_completion<Exit>(get_executor(), std::move(handler)));
      detail::forward_cancellation(slot, get_executor(), [waiter] {
        const auto pending = waiter.lock();
        if (pending) detail::ExitWaiters::complete(*pending, detail::cancelled_exit());
      });
    });
  }

 private:
  MonitorOptions monitor_options() const {
    return {.on_change =
                [link = keeper_](const Transition& transition) {
                  if (const auto keeper = link->lock()) keeper->on_change(transition);
                },
            .on_attempt =
                [link = keeper_, audience = audience_](const AttemptReport& report) {
                  if (const auto keeper = link->lock()) keeper->on_attempt(report);
                  if (audience->callbacks.on_attempt) audience->callbacks.on_attempt(report);
                },
            .slack = Duration::zero(),
            .threads = Threads::one,
            .on_backlog =
                [audience = audience_](const MonitorStatus& status) {
                  const auto& callback = audience->callbacks.on_backlog;
                  if (callback && !audience->dismissed) callback(status);
                },
            .excuse_stalls = audience_->callbacks.excuse_stalls};
  }

  std::shared_ptr<detail::Keeper> active() const noexcept {
    auto keeper = keeper_->lock();
    return keeper && !keeper->finished() ? keeper : nullptr;
  }

  static std::string program_name(const Workload& workload) {
    const std::string path = Substitution{workload.target}.shown(workload.command.front());
    std::string name = path.substr(path.rfind('/') + 1);
    return name.empty() ? "workload" : std::move(name);
  }

  Expected<void> launch(Workload workload, detail::AnyRunner runner) {
    if (monitor_->size() != 0) return Error{"this supervisor has had a workload already"};
    if (!get_executor()) return Error{"the supervisor's context has been destroyed"};
    if (Expected<void> valid = validate(workload); !valid) return valid;
    if (workload.target.name.empty()) workload.target.name = program_name(workload);
    Expected<Command, Result> command = detail::make_command(workload.target, workload.command);
    if (!command) return Error{"command: " + command.error().message};
    command->inherit_env = workload.inherit_env;
    command->output = workload.output;
    command->contain = workload.contain;
    const auto keeper = std::make_shared<detail::Keeper>(monitor_, audience_, workload,
                                                         std::move(*command), std::move(runner));
    Expected<void> added =
        monitor_->add(workload.target.name, workload.target, workload.probes, Start::held);
    if (!added) return added;
    *keeper_ = keeper;
    owner_ = {};
    keeper->start();
    return {};
  }

  std::weak_ptr<detail::ExitWaiters::Waiter> add_waiter(detail::Callback<Exit> done) {
    if (const auto keeper = active()) return keeper->waiters().add(std::move(done));
    detail::ExitWaiters late;
    late.add(std::move(done));
    late.complete_all(get_executor(), audience_->last_exit);
    return {};
  }

  std::shared_ptr<detail::Audience> audience_;
  // Shared with the monitor's callbacks, which are made before there is a keeper.
  std::shared_ptr<std::weak_ptr<detail::Keeper>> keeper_;
  std::shared_ptr<Monitor> monitor_;
  // The process that called `start`.
  detail::OwnerProcess owner_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
