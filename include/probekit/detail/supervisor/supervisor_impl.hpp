#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/attempt/driver.hpp>
#include <probekit/detail/os/signals.hpp>
#include <probekit/detail/supervisor/callbacks.hpp>
#include <probekit/detail/supervisor/supervision.hpp>
#include <probekit/detail/supervisor/wording.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/monitor.hpp>
#include <probekit/runner.hpp>
#include <probekit/timer.hpp>
#include <probekit/workload.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Carries out the orders of a `Supervision`. From `start` to the end it is owned by a pending
/// wait, so it goes with the context if that goes first. Every event is posted on its own: a
/// callback that throws, or that destroys the supervisor, never finds a step half done.
class SupervisorImpl : public std::enable_shared_from_this<SupervisorImpl> {
 public:
  SupervisorImpl(std::shared_ptr<Monitor> monitor, std::shared_ptr<SupervisorCallbacks> callbacks,
                 const Workload& workload, Command command, AnyRunner runner,
                 Membership membership = {})
      : executor_(monitor->get_executor()),
        monitor_(std::move(monitor)),
        callbacks_(std::move(callbacks)),
        wording_(workload.target),
        command_(std::move(command)),
        runner_(std::move(runner)),
        post_start_(workload.lifecycle.post_start.prepare({executor_, workload.target})),
        pre_stop_(workload.lifecycle.pre_stop.prepare({executor_, workload.target})),
        state_(workload, membership),
        keep_alive_(executor_),
        timer_(executor_),
        has_startup_probe_(workload.probes.startup.has_value()) {}

  void start() {
    keep_alive_.expires_after(no_deadline);
    keep_alive_.async_wait([owner = shared_from_this()](AsioErrorCode) {});
    perform(state_.start(now()));
  }

  void stop(const StopOptions& options, SignalTurn turn = SignalTurn::at_once) {
    perform(state_.stop(options, now(), turn));
  }

  void take_turn() { perform(state_.take_turn(now())); }
  void kill() { perform(state_.kill()); }

  Expected<void> restart(const StopOptions& options) {
    if (state_.is_stopping()) return Error{"the workload is stopping"};
    perform(state_.restart(options, now()));
    return {};
  }

  Expected<void> signal(int number) {
    if (std::string fault = signal_fault("signal", number); !fault.empty()) return Error{fault};
    if (!state_.has_process()) return Error{"the workload is not running"};
    send(number);
    return {};
  }

  std::optional<int> pid() const noexcept { return pid_; }
  const Supervision& supervision() const noexcept { return state_; }
  const Exit& last_exit() const noexcept { return callbacks_->last_exit; }

  MemberState member_state() const noexcept {
    return {.attempted = state_.attempted(),
            .started = state_.is_running() && (!has_startup_probe_ || passed_startup_),
            .ready = readiness_ == EventKind::ready};
  }

  /// The supervisor is going. The runner reaps the process; nobody hears of it.
  void abandon() {
    ++run_;
    send(kill_signal);
    callbacks_->last_exit = cancelled_exit();
    cancel_hook();
    monitor_->remove(wording_.name());
    finish();
  }

  bool finished() const noexcept { return finished_; }
  ExitHandlers& exit_handlers() noexcept { return exit_handlers_; }

  void on_attempt(const AttemptReport& report) {
    if (state_.is_probed()) tell(wording_.attempted(report));
  }

  void on_change(const Transition& transition) {
    if (!state_.is_probed()) return;
    report_progress();
    switch (transition.change) {
      case Change::started:
        passed_startup_ = true;
        if (transition.result) tell(wording_.changed(EventKind::startup_succeeded, transition));
        return;
      case Change::ready:
        return set_readiness(EventKind::ready, transition);
      case Change::not_ready:
        return set_readiness(EventKind::not_ready, transition);
      case Change::startup_failed:
      case Change::liveness_failed:
        return perform(state_.probe_failed(transition.kind, now()));
    }
  }

 private:
  TimePoint now() const noexcept { return timer_.now(); }

  void report_progress() const {
    if (callbacks_->on_progress) callbacks_->on_progress();
  }

  void perform(const Orders& orders) {
    if (finished_) return;
    report_progress();
    set_timer();
    for (const Order order : orders) perform(order);
  }

  void perform(Order order) {
    switch (order) {
      case Order::tell_started:
        return tell(wording_.started());
      case Order::tell_killing:
        return tell(wording_.killing(state_));
      case Order::tell_overrun:
        return abandon_pre_stop();
      case Order::tell_back_off:
        return tell(wording_.backing_off(state_.delay()));
      case Order::release_probes:
        monitor_->release(wording_.name());
        return;
      case Order::stop_liveness:
        monitor_->mark_terminating(wording_.name());
        return;
      case Order::cancel_hook:
        return cancel_hook();
      case Order::finish:
        return finish();
      case Order::spawn:
        return spawn();
      case Order::run_post_start:
        return run_hook(post_start_, EventKind::failed_post_start_hook);
      case Order::run_pre_stop:
        return run_hook(pre_stop_, EventKind::failed_pre_stop_hook);
      case Order::send_stop_signal:
        return send(state_.stop_signal());
      case Order::send_kill:
        return send(kill_signal);
    }
  }

  void set_timer() {
    timer_.expires_at(state_.wake());
    if (state_.wake() == (TimePoint::max)()) return;
    timer_.async_wait([weak = weak_from_this()](AsioErrorCode error) {
      const auto self = weak.lock();
      if (self && !error) self->perform(self->state_.wake_up(self->now()));
    });
  }

  /// Wraps `step` so that it is dropped unless `counter` still has the value it has now.
  template <class Step>
  auto while_current(std::uint64_t SupervisorImpl::* counter, Step step) {
    return [weak = weak_from_this(), counter, then = this->*counter, step](auto... arguments) {
      const auto self = weak.lock();
      if (self && (*self).*counter == then) step(*self, std::move(arguments)...);
    };
  }

  void spawn() {
    const auto exited = while_current(&SupervisorImpl::run_, [](SupervisorImpl& self, Exit exit) {
      self.on_exit(std::move(exit));
    });
    const auto spawned = while_current(
        &SupervisorImpl::run_, [](SupervisorImpl& self) { self.perform(self.state_.spawned()); });
    const auto output =
        while_current(&SupervisorImpl::run_,
                      [](SupervisorImpl& self, OutputStream stream, std::string_view text) {
                        if (const auto& take = self.callbacks_->options.on_output)
                          take(stream, text);
                      });
    const auto started =
        while_current(&SupervisorImpl::run_, [](SupervisorImpl& self, int id) { self.pid_ = id; });
    on_unwind(
        [&] {
          if (state_.restarts() != 0) monitor_->mark_restarted(wording_.name(), Start::held);
          send_signal_ = runner_(executor_, command_, {output, exited, started});
        },
        [&] { exited(Exit{.error = Reason::agent_error, .message = "exception"}); });
    // After the spawn, so that a runner's word that the command cannot start comes first.
    asio::post(executor_, spawned);
  }

  void on_exit(Exit exit) {
    ++run_;
    send_signal_ = nullptr;
    pid_.reset();
    passed_startup_ = false;
    if (exit.error != Reason::none && exit.code == 0) exit.code = start_error_code;
    if (exit.error == Reason::none && !state_.announced()) tell(wording_.started());
    tell(wording_.exited(exit));
    // The monitor will say so too, but perhaps only after the end or the next start.
    set_readiness(EventKind::not_ready, {});
    monitor_->mark_stopped(wording_.name());
    callbacks_->last_exit = std::move(exit);
    perform(state_.exited(callbacks_->last_exit, now()));
  }

  void send(int signal) {
    // A copy, since a runner may report the exit from inside the call.
    if (const SendSignal send_signal = send_signal_) send_signal(signal);
  }

  void run_hook(const PreparedCheck& hook, EventKind failure) {
    const auto ended = [failure](SupervisorImpl& self, const Result& result) {
      self.tell(self.wording_.hook_ended(failure, result));
      self.perform(self.state_.hook_ended(result.status, self.now()));
    };
    start_attempt(executor_, hook, {.errors_as_failures = true}, hook_,
                  while_current(&SupervisorImpl::hook_run_, ended));
  }

  /// As in the kubelet, the hook goes on until the process ends, but is no longer waited for.
  void abandon_pre_stop() {
    ++hook_run_;
    tell(wording_.hook_ended(EventKind::failed_pre_stop_hook,
                             Result::failure(Reason::timeout, "it outlasted the grace period")));
  }

  void cancel_hook() {
    ++hook_run_;
    hook_.cancel();
  }

  void set_readiness(EventKind kind, const Transition& transition) {
    if (std::exchange(readiness_, kind) != kind) tell(wording_.changed(kind, transition));
  }

  void tell(std::optional<Event> event) {
    if (!event || !callbacks_->options.on_event) return;
    event->restarts = state_.restarts();
    asio::post(executor_, [callbacks = callbacks_, told = std::move(*event)] {
      if (!callbacks->dismissed) callbacks->options.on_event(told);
    });
  }

  void finish() {
    finished_ = true;
    timer_.cancel();
    keep_alive_.cancel();
    exit_handlers_.complete_all(executor_, callbacks_->last_exit);
  }

  Executor executor_;
  std::shared_ptr<Monitor> monitor_;
  std::shared_ptr<SupervisorCallbacks> callbacks_;
  Wording wording_;
  Command command_;
  AnyRunner runner_;
  PreparedCheck post_start_;
  PreparedCheck pre_stop_;
  Supervision state_;
  Timer keep_alive_;
  Timer timer_;
  SendSignal send_signal_;
  std::optional<int> pid_;
  AttemptHandle hook_;
  ExitHandlers exit_handlers_;
  std::uint64_t run_ = 0;
  std::uint64_t hook_run_ = 0;
  EventKind readiness_ = EventKind::not_ready;
  bool has_startup_probe_;
  bool passed_startup_ = false;
  bool finished_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
