#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/initiate.hpp>
#include <probekit/detail/os/owner_process.hpp>
#include <probekit/detail/supervisor/exit_wait.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/error.hpp>
#include <probekit/lifecycle.hpp>
#include <probekit/monitor.hpp>
#include <probekit/runner.hpp>
#include <probekit/supervisor_events.hpp>
#include <probekit/workload.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

class SupervisorImpl;
struct SupervisorCallbacks;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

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
  PROBEKIT_DECL explicit Supervisor(const Executor& executor, SupervisorOptions options = {});

  /// The same, on the executor of `context`, such as an `io_context`.
  template <detail::ExecutionContext Context>
  explicit Supervisor(Context& context, SupervisorOptions options = {})
      : Supervisor(context.get_executor(), std::move(options)) {}

  /// Takes over the workload of `other`, which may then only be destroyed.
  Supervisor(Supervisor&& other) noexcept = default;
  Supervisor& operator=(Supervisor&&) = delete;

  /// Kills the process and its session at once, with no preStop. No callback comes afterwards;
  /// waits that are pending complete as cancelled. In a forked copy of the program it kills
  /// nothing.
  PROBEKIT_DECL ~Supervisor();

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
  PROBEKIT_DECL Expected<void> stop(const StopOptions& options = {});

  /// Stops the workload for good with `SIGKILL` now, cutting short any hook or grace period.
  PROBEKIT_DECL void kill();

  /// The id of the process itself, contained or not. None while there is no process, or if the
  /// runner does not tell it.
  [[nodiscard]] PROBEKIT_DECL std::optional<int> pid() const;

  /// Sends the process a signal. If that ends it, the restart policy applies. It is an error if the
  /// number is not a signal's, or if there is no process now.
  PROBEKIT_DECL Expected<void> signal(int number);

  /// Terminates the process as `stop` does, and then starts it again at once, whatever the policy.
  /// A back-off is cut short. It is an error if `validate` refuses the options, before `start`, and
  /// once the workload is stopping or has ended for good.
  PROBEKIT_DECL Expected<void> restart(const StopOptions& options = {});

  /// Waits until the process has ended and will not be restarted, and gives its last exit. The
  /// signature is `void(Exit)`. It completes once, never inline, on the handler's executor, after
  /// the last event. Any type of cancellation ends this wait alone, with `Reason::cancelled` as the
  /// error. Any number may be pending. Before `start`, it completes with `Reason::agent_error`.
  template <asio::completion_token_for<void(Exit)> Token = detail::DefaultToken>
  auto async_wait(Token&& token = {}) & {
    return detail::initiate<Exit, Token>(*this, token, [this](auto handler) {
      detail::await_exit(get_executor(), std::move(handler), [this](detail::Callback<Exit> done) {
        return add_exit_handler(std::move(done));
      });
    });
  }

 private:
  PROBEKIT_DECL std::shared_ptr<detail::SupervisorImpl> active() const noexcept;
  PROBEKIT_DECL Expected<void> launch(Workload workload, detail::AnyRunner runner);
  PROBEKIT_DECL detail::PendingWait add_exit_handler(detail::Callback<Exit> done);

  std::shared_ptr<detail::SupervisorCallbacks> callbacks_;
  // Shared with the monitor's callbacks, which are made before there is an implementation.
  std::shared_ptr<std::weak_ptr<detail::SupervisorImpl>> impl_;
  std::shared_ptr<Monitor> monitor_;
  // The process that called `start`.
  detail::OwnerProcess owner_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/supervisor/supervisor.ipp>
#endif
