#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/initiate.hpp>
#include <probekit/detail/os/owner_process.hpp>
#include <probekit/detail/supervisor/exit_wait.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/error.hpp>
#include <probekit/monitor.hpp>
#include <probekit/runner.hpp>
#include <probekit/workload.hpp>
#include <probekit/workload_group_events.hpp>
#include <probekit/workload_group_types.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

class GroupImpl;
struct GroupCallbacks;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Checks each workload, and that the members can all start: no name is unknown or used twice,
/// nothing waits in a cycle, and nothing waits for the completion of one that is always restarted.
[[nodiscard]] PROBEKIT_DECL Expected<void> validate(const GroupPlan& plan);

/// Runs several workloads as one, as the kubelet runs a pod. Each is kept as by a `Supervisor`,
/// starts when what it waits for holds, and gets its stop signal when those that waited for it have
/// gone. The group ends when only sidecars are left. It fails, and stops the rest, as soon as an
/// init member has failed for good or a member can never start.
///
/// Threads, exceptions and lifetimes are as for a `Supervisor`: use it on its executor.
class WorkloadGroup {
 public:
  /// A group with no members yet.
  PROBEKIT_DECL explicit WorkloadGroup(const Executor& executor, GroupOptions options = {});

  /// The same, on the executor of `context`, such as an `io_context`.
  template <detail::ExecutionContext Context>
  explicit WorkloadGroup(Context& context, GroupOptions options = {})
      : WorkloadGroup(context.get_executor(), std::move(options)) {}

  /// Takes over the members of `other`, which may then only be destroyed.
  WorkloadGroup(WorkloadGroup&& other) noexcept = default;
  WorkloadGroup& operator=(WorkloadGroup&&) = delete;

  /// Kills every member at once, with no preStop. No callback comes afterwards; waits that are
  /// pending complete as cancelled. In a forked copy of the program it kills nothing.
  PROBEKIT_DECL ~WorkloadGroup();

  /// Where the processes' events, hooks, probes and the callbacks run.
  const Executor& get_executor() const noexcept { return monitor_->get_executor(); }

  /// The one monitor of all members, which is safe from any thread. From `start` on it has a target
  /// for each, but for init members that have completed. A `HealthServer` that reports it serves
  /// the group's readiness and phase.
  const Monitor& monitor() const noexcept { return *monitor_; }

  /// The phase and the readiness. It may be ahead of the callbacks.
  [[nodiscard]] PROBEKIT_DECL GroupStatus status() const;

  /// Has the members started through `runner`, from the executor's next turn on. It is an error if
  /// `validate` refuses the plan, if a command cannot be expanded, or if this group has had a plan
  /// already.
  template <Runner R = DefaultRunner>
  Expected<void> start(GroupPlan plan, R runner = {}) {
    return launch(std::move(plan), detail::erase_runner(std::move(runner)));
  }

  /// Begins to stop the group for good. Every preStop begins now, and the stop signals go in the
  /// reverse of the order of starting, all within one grace period: by default the longest of the
  /// members'. When it ends, those that still wait are signalled together. Otherwise as
  /// `Supervisor::stop`.
  PROBEKIT_DECL Expected<void> stop(const StopOptions& options = {});

  /// Stops the group for good with `SIGKILL` now, cutting short any hook or grace period.
  PROBEKIT_DECL void kill();

  /// As `Supervisor::pid`, for the member of this name. None if there is no such member.
  [[nodiscard]] PROBEKIT_DECL std::optional<int> pid(std::string_view name) const;

  /// As `Supervisor::signal`, for the member of this name.
  PROBEKIT_DECL Expected<void> signal(std::string_view name, int number);

  /// As `Supervisor::restart`, for the member of this name alone. One that has ended starts again
  /// too. It is an error if it still awaits its first start, or if the group is stopping.
  PROBEKIT_DECL Expected<void> restart(std::string_view name, const StopOptions& options = {});

  /// As `Supervisor::stop`, for the member of this name alone: it has then ended for good, with the
  /// usual effects on the group. It is an error if it still awaits its first start.
  PROBEKIT_DECL Expected<void> stop_member(std::string_view name, const StopOptions& options = {});

  /// Waits until every member has ended for good; `status` then says how the group did. The
  /// signature is `void(Exit)`: the last exit of the member at fault, or else of the first that is
  /// no sidecar and did not exit with 0, or else code 0. Otherwise as `Supervisor::async_wait`.
  template <asio::completion_token_for<void(Exit)> Token = detail::DefaultToken>
  auto async_wait(Token&& token = {}) & {
    return detail::initiate<Exit, Token>(*this, token, [this](auto handler) {
      detail::await_exit(get_executor(), std::move(handler), [this](detail::Callback<Exit> done) {
        return add_exit_handler(std::move(done));
      });
    });
  }

 private:
  PROBEKIT_DECL std::shared_ptr<detail::GroupImpl> active() const noexcept;
  PROBEKIT_DECL Expected<void> launch(GroupPlan plan, detail::AnyRunner runner);
  PROBEKIT_DECL detail::PendingWait add_exit_handler(detail::Callback<Exit> done);

  std::shared_ptr<detail::GroupCallbacks> callbacks_;
  // Shared with the monitor's callbacks, which are made before there is an implementation.
  std::shared_ptr<std::weak_ptr<detail::GroupImpl>> impl_;
  std::shared_ptr<Monitor> monitor_;
  // The process that called `start`.
  detail::OwnerProcess owner_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/workload_group/workload_group.ipp>
#endif
