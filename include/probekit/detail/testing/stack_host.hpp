#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/attempt/blocking.hpp>
#include <probekit/detail/os/owner_process.hpp>
#include <probekit/detail/os/services.hpp>
#include <probekit/detail/os/signals.hpp>
#include <probekit/detail/testing/service_state.hpp>
#include <probekit/detail/testing/stack_run.hpp>
#include <probekit/detail/util/scope_exit.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The thread of a `testing::Stack`, or of a `testing::Service` as a stack of one. It drains the
/// processes' output and keeps their grace periods while the test does something else.
class StackHost {
 public:
  /// Returns when all are ready, or one has failed.
  static std::shared_ptr<StackHost> start(StackPlan plan) {
    // A forked copy has no such thread, and the locks stay as the fork found them.
    const auto destroy = [owner = OwnerProcess{}](const StackHost* host) {
      if (owner.is_this_process()) delete host;
    };
    std::shared_ptr<StackHost> host{new StackHost{std::move(plan)}, destroy};
    host->await_startup();
    return host;
  }

  StackHost(const StackHost&) = delete;
  StackHost& operator=(const StackHost&) = delete;

  ~StackHost() {
    for (ServiceState& state : states_) undo_pause(state);
    post([](WorkloadGroup& group) { group.stop(); });
    if (thread_.joinable()) thread_.join();
  }

  std::deque<ServiceState>& states() noexcept { return states_; }
  ServiceState& no_such_service() noexcept { return no_such_service_; }

  const Result& await_startup() const {
    std::unique_lock lock{mutex_};
    started_.wait(lock, [this] { return startup_.has_value(); });
    return *startup_;
  }

  /// Has the thread do something to the group. False if that has ended.
  bool post(std::function<void(WorkloadGroup&)> action) {
    const std::lock_guard lock{mutex_};
    if (group_ == nullptr) return false;
    asio::post(group_->get_executor(), [group = group_, act = std::move(action)] { act(*group); });
    return true;
  }

  Expected<void> pause(ServiceState& state) {
    const Expected<ServiceProcess> process = state.process();
    if (!process) return process.error();
    state.set_paused(true);
    if (process->subreaper == 0) return send(state, pause_signal);
    if (pause_descendants(process->subreaper)) return {};
    return Error{"some processes of " + state.name() + " could not be paused"};
  }

  Expected<void> resume(ServiceState& state) {
    const Expected<ServiceProcess> process = state.process();
    if (!process) return process.error();
    state.set_paused(false);
    if (process->subreaper == 0) return send(state, resume_signal);
    resume_descendants(process->subreaper);
    return {};
  }

  /// A paused process would act on no signal but `SIGKILL`.
  void undo_pause(ServiceState& state) {
    if (state.set_paused(false)) resume(state);
  }

  Expected<void> send(const ServiceState& state, int signal) {
    if (const auto process = state.process(); !process) return process.error();
    post([&state, signal](WorkloadGroup& group) { group.signal(state.name(), signal); });
    return {};
  }

 private:
  explicit StackHost(StackPlan plan) : plan_(std::move(plan)) {
    for (const testing::ServiceOptions& options : plan_.services) {
      states_.emplace_back(name_of(Workload{.command = options.command, .target = options.target}),
                           options.target);
    }
    no_such_service_.give_up(
        Result::unknown(Reason::invalid_setup, "the stack has no service of that name"));
    const Result launched = unknown_if_thrown([this] {
      thread_ = std::thread{[this] {
        give_up(run_blocking([this](asio::io_context& context) { return serve(context); }));
      }};
      return Result::success();
    });
    if (!launched) give_up(launched);
  }

  /// Returns what to tell whoever still waits.
  Result serve(asio::io_context& context) {
    StackRun run{context.get_executor(), plan_, states_,
                 [this](const Result& result) { settle(result); }};
    publish(&run.group());
    const ScopeExit withdraw{[this] { publish(nullptr); }};
    if (const Expected<void, Result> started = run.start(); !started) return started.error();
    bool done = false;
    run.group().async_wait([&done](const Exit&) { done = true; });
    run_until(context, done);
    return Result::unknown(Reason::cancelled, "the stack has ended");
  }

  void publish(WorkloadGroup* group) {
    const std::lock_guard lock{mutex_};
    group_ = group;
  }

  void give_up(const Result& cause) {
    for (ServiceState& state : states_) state.give_up(cause);
    settle(cause);
  }

  void settle(const Result& result) {
    const std::lock_guard lock{mutex_};
    if (!startup_) startup_ = result;
    started_.notify_all();
  }

  StackPlan plan_;
  std::deque<ServiceState> states_;
  ServiceState no_such_service_{"a service", {}};
  std::thread thread_;
  mutable std::mutex mutex_;  // Guards all that follows.
  mutable std::condition_variable started_;
  WorkloadGroup* group_ = nullptr;
  std::optional<Result> startup_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
