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
      : callbacks_(std::make_shared<detail::SupervisorCallbacks>(
            detail::SupervisorCallbacks{std::move(options)})),
        impl_(std::make_shared<std::weak_ptr<detail::SupervisorImpl>>()),
        monitor_(std::make_shared<Monitor>(executor, monitor_options())) {}

  /// Takes over the workload of `other`, which may then only be destroyed.
  Supervisor(Supervisor&& other) noexcept = default;
  Supervisor& operator=(Supervisor&&) = delete;

  /// Kills the process and its session at once, with no preStop. No callback comes afterwards;
  /// waits that are pending complete as cancelled. In a forked copy of the program it kills
  /// nothing.
  ~Supervisor() {
    if (!callbacks_) return;
    callbacks_->dismissed = true;
    if (const auto impl = active(); impl && owner_.is_this_process()) impl->abandon();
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
    if (const auto impl = active()) impl->stop(options);
    return {};
  }

  /// Stops the workload for good with `SIGKILL` now, cutting short any hook or grace period.
  void kill() {
    if (const auto impl = active()) impl->kill();
  }

  /// Waits until the process has ended and will not be restarted, and gives its last exit. The
  /// signature is `void(Exit)`. It completes once, never inline, on the handler's executor, after
  /// the last event. Any type of cancellation ends this wait alone, with `Reason::cancelled` as the
  /// error. Any number may be pending. Before `start`, it completes with `Reason::agent_error`.
  template <asio::completion_token_for<void(Exit)> Token = detail::DefaultToken>
  auto async_wait(Token&& token = {}) & {
    return detail::initiate<Exit, Token>(*this, token, [this](auto handler) {
      const auto slot = asio::get_associated_cancellation_slot(handler);
      const auto pending_wait =
          add_exit_handler(detail::make_completion<Exit>(get_executor(), std::move(handler)));
      detail::forward_cancellation(slot, get_executor(), [pending_wait] {
        const auto pending = pending_wait.lock();
        if (pending) detail::ExitHandlers::complete(*pending, detail::cancelled_exit());
      });
    });
  }

 private:
  MonitorOptions monitor_options() const {
    return {.on_change =
                [link = impl_](const Transition& transition) {
                  if (const auto impl = link->lock()) impl->on_change(transition);
                },
            .on_attempt =
                [link = impl_, callbacks = callbacks_](const AttemptReport& report) {
                  if (const auto impl = link->lock()) impl->on_attempt(report);
                  if (callbacks->options.on_attempt) callbacks->options.on_attempt(report);
                },
            .slack = Duration::zero(),
            .threads = Threads::one,
            .on_backlog =
                [callbacks = callbacks_](const MonitorStatus& status) {
                  const auto& callback = callbacks->options.on_backlog;
                  if (callback && !callbacks->dismissed) callback(status);
                },
            .excuse_stalls = callbacks_->options.excuse_stalls};
  }

  std::shared_ptr<detail::SupervisorImpl> active() const noexcept {
    auto impl = impl_->lock();
    return impl && !impl->finished() ? impl : nullptr;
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
    const auto impl = std::make_shared<detail::SupervisorImpl>(
        monitor_, callbacks_, workload, std::move(*command), std::move(runner));
    Expected<void> added =
        monitor_->add(workload.target.name, workload.target, workload.probes, Start::held);
    if (!added) return added;
    *impl_ = impl;
    owner_ = {};
    impl->start();
    return {};
  }

  std::weak_ptr<detail::ExitHandlers::Handler> add_exit_handler(detail::Callback<Exit> done) {
    if (const auto impl = active()) return impl->exit_handlers().add(std::move(done));
    detail::ExitHandlers late;
    late.add(std::move(done));
    late.complete_all(get_executor(), callbacks_->last_exit);
    return {};
  }

  std::shared_ptr<detail::SupervisorCallbacks> callbacks_;
  // Shared with the monitor's callbacks, which are made before there is an implementation.
  std::shared_ptr<std::weak_ptr<detail::SupervisorImpl>> impl_;
  std::shared_ptr<Monitor> monitor_;
  // The process that called `start`.
  detail::OwnerProcess owner_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
