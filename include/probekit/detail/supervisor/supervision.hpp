#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/supervisor/crash_loop.hpp>
#include <probekit/detail/supervisor/grace_period.hpp>
#include <probekit/detail/supervisor/membership.hpp>
#include <probekit/detail/supervisor/restart_rules.hpp>
#include <probekit/duration.hpp>
#include <probekit/lifecycle.hpp>
#include <probekit/probe.hpp>
#include <probekit/result.hpp>
#include <probekit/workload.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Why a process is terminated.
enum class KillCause : std::uint8_t { stop, startup, liveness, post_start };

/// What the supervisor must do. Those that run a runner's or a strategy's code come last in a list,
/// so that nothing is left undone if that code throws or answers at once.
enum class Order : std::uint8_t {
  tell_started,
  tell_killing,
  tell_overrun,
  tell_back_off,
  release_probes,
  stop_liveness,
  cancel_hook,
  finish,
  spawn,
  run_post_start,
  run_pre_stop,
  send_stop_signal,
  send_kill,
};

using Orders = std::vector<Order>;

/// The life of a workload, as the kubelet leads it. It reads no clock and does no I/O: each member
/// takes something that happened and returns what to do, after which `wake` may have changed.
class Supervision {
 public:
  explicit Supervision(const Workload& workload, Membership membership = {})
      : crash_loop_(workload.back_off),
        rules_(workload.restart_rules),
        membership_(membership),
        grace_(workload.termination_grace),
        startup_grace_(grace_of(workload.probes.startup).value_or(grace_)),
        liveness_grace_(grace_of(workload.probes.liveness).value_or(grace_)),
        min_grace_(workload.min_termination_grace),
        restarts_(membership.restarts),
        usual_stop_signal_(workload.lifecycle.stop_signal),
        policy_(workload.restart_policy),
        has_post_start_(static_cast<bool>(workload.lifecycle.post_start)),
        has_pre_stop_(static_cast<bool>(workload.lifecycle.pre_stop)) {}

  /// When to call `wake_up`.
  TimePoint wake() const noexcept {
    if (state_ >= State::pre_stop && state_ <= State::signalled) return period_.deadline();
    return state_ == State::backing_off ? later(changed_at_, delay_) : (TimePoint::max)();
  }

  bool has_process() const noexcept { return state_ >= State::spawning && state_ <= State::killed; }
  /// Whether what the probes say is about this process.
  bool is_probed() const noexcept { return state_ >= State::running && state_ <= State::killed; }
  /// Whether the process has been told of as started.
  bool announced() const noexcept { return announced_; }
  /// Whether postStart is over, and no termination has begun.
  bool is_running() const noexcept { return state_ == State::running; }
  /// See `Until::attempted`.
  bool attempted() const noexcept { return has_exited_ || state_ > State::post_start; }
  bool is_stopping() const noexcept { return stopping_; }
  /// Whether it ended for its group to restart every member.
  bool restarts_group() const noexcept { return restarts_group_; }

  KillCause cause() const noexcept { return cause_; }
  bool restarts_after_probe() const noexcept { return policy_ != RestartPolicy::never; }
  int stop_signal() const noexcept { return stop_signal_.value_or(usual_stop_signal_); }
  Duration delay() const noexcept { return delay_; }
  std::uint64_t restarts() const noexcept { return restarts_; }

  Orders start(TimePoint now) {
    state_ = State::spawning;
    cause_ = KillCause::stop;
    changed_at_ = now;
    announced_ = false;
    restart_requested_ = false;
    stop_signal_.reset();
    turn_ = SignalTurn::at_once;
    return {Order::spawn};
  }

  /// The runner has had its turn to say that the command cannot start, and has not.
  Orders spawned() {
    if (state_ != State::spawning) return {};
    announced_ = true;
    if (!has_post_start_) return begin_running({Order::tell_started});
    state_ = State::post_start;
    return {Order::tell_started, Order::run_post_start};
  }

  /// The hook that was last ordered, and neither cancelled nor overrun, has ended.
  Orders hook_ended(Status status, TimePoint now) {
    if (state_ == State::pre_stop) return after_pre_stop({}, now);
    if (state_ != State::post_start) return {};
    if (status == Status::failure) return terminate(KillCause::post_start, grace_, now);
    return begin_running({});
  }

  Orders probe_failed(ProbeKind kind, TimePoint now) {
    if (state_ != State::running) return {};
    if (kind == ProbeKind::startup) return terminate(KillCause::startup, startup_grace_, now);
    return terminate(KillCause::liveness, liveness_grace_, now);
  }

  Orders wake_up(TimePoint now) {
    if (now < wake()) return {};
    if (state_ == State::pre_stop) return {Order::tell_overrun, signal(now)};
    if (state_ == State::awaiting_turn) return {signal(now)};
    if (state_ == State::signalled) {
      state_ = State::killed;
      return {Order::send_kill};
    }
    if (state_ != State::backing_off) return {};
    ++restarts_;
    return start(now);
  }

  Orders exited(const Exit& exit, TimePoint now) {
    has_exited_ = true;
    const std::optional<RestartAction> action = action_after(exit);
    restarts_group_ = membership_.in_group && action == RestartAction::restart_all;
    if (!action || restarts_group_) return {Order::cancel_hook, finish()};
    delay_ = restart_requested_ ? Duration::zero() : crash_loop_.next_delay(now - changed_at_);
    changed_at_ = now;
    state_ = State::backing_off;
    if (delay_ == Duration::zero()) return {Order::cancel_hook};
    return {Order::cancel_hook, Order::tell_back_off};
  }

  /// A termination that is under way already waits for no turn.
  Orders stop(const StopOptions& options, TimePoint now, SignalTurn turn) {
    stopping_ = true;
    return has_process() ? terminate_on_request(options, now, turn) : end_idle();
  }

  /// After `stop` with `SignalTurn::when_told`.
  Orders take_turn(TimePoint now) {
    turn_ = SignalTurn::at_once;
    return state_ == State::awaiting_turn ? Orders{signal(now)} : Orders{};
  }

  /// Not while it is stopping.
  Orders restart(const StopOptions& options, TimePoint now) {
    restart_requested_ = true;
    if (has_process()) return terminate_on_request(options, now, SignalTurn::at_once);
    delay_ = Duration::zero();
    return {};
  }

  Orders kill() {
    stopping_ = true;
    if (!has_process()) return end_idle();
    if (state_ == State::killed) return {};
    Orders orders = state_ <= State::running ? begin_killing(KillCause::stop) : Orders{};
    orders.insert(orders.end(), {Order::cancel_hook, Order::send_kill});
    state_ = State::killed;
    return orders;
  }

 private:
  // In the order of a process's life, which the comparisons above rely on.
  enum class State : std::uint8_t {
    idle,
    spawning,
    post_start,
    running,
    pre_stop,
    awaiting_turn,
    signalled,
    killed,
    backing_off,
    finished,
  };

  static std::optional<Duration> grace_of(const std::optional<Probe>& probe) noexcept {
    return probe ? probe->termination_grace : std::nullopt;
  }

  std::optional<RestartAction> action_after(const Exit& exit) const noexcept {
    if (stopping_) return std::nullopt;
    if (restart_requested_) return RestartAction::restart;
    const std::optional<RestartAction> ruled = ruled_action(rules_, exit.code);
    if (ruled == RestartAction::restart_all) return ruled;
    if (membership_.init && is_success(exit)) return std::nullopt;
    if (ruled || policy_ == RestartPolicy::never) return ruled;
    const bool by_probe = cause_ == KillCause::startup || cause_ == KillCause::liveness;
    if (policy_ == RestartPolicy::on_failure && is_success(exit) && !by_probe) return std::nullopt;
    return RestartAction::restart;
  }

  Orders begin_running(Orders orders) {
    state_ = State::running;
    if (!membership_.init) orders.push_back(Order::release_probes);
    return orders;
  }

  Orders begin_killing(KillCause cause) {
    cause_ = cause;
    Orders orders{Order::tell_killing, Order::stop_liveness};
    if (!announced_) orders.insert(orders.begin(), Order::tell_started);
    announced_ = true;
    return orders;
  }

  Orders terminate(KillCause cause, Duration grace, TimePoint now) {
    Orders orders = begin_killing(cause);
    period_ = GracePeriod{grace, min_grace_, now};
    state_ = State::pre_stop;
    orders.push_back(Order::cancel_hook);
    if (!has_pre_stop_ || grace == Duration::zero()) return after_pre_stop(std::move(orders), now);
    orders.push_back(Order::run_pre_stop);
    return orders;
  }

  /// Like the deletion of a pod, which gets at least a second.
  Orders terminate_on_request(const StopOptions& options, TimePoint now, SignalTurn turn) {
    const Duration least = std::min<Duration>(std::chrono::seconds{1}, min_grace_);
    const Duration grace = (std::max)(options.grace.value_or(grace_), least);
    if (options.signal) stop_signal_ = options.signal;
    if (state_ > State::running) {
      period_.shorten(grace, now);
      return {};
    }
    turn_ = turn;
    return terminate(KillCause::stop, grace, now);
  }

  Orders after_pre_stop(Orders orders, TimePoint now) {
    state_ = State::awaiting_turn;
    if (turn_ == SignalTurn::at_once) orders.push_back(signal(now));
    return orders;
  }

  Order signal(TimePoint now) noexcept {
    state_ = State::signalled;
    period_.signal_sent(now);
    return Order::send_stop_signal;
  }

  Order finish() noexcept {
    state_ = State::finished;
    return Order::finish;
  }

  Orders end_idle() { return state_ == State::finished ? Orders{} : Orders{finish()}; }

  CrashLoop crash_loop_;
  std::vector<RestartRule> rules_;
  Membership membership_;
  GracePeriod period_;
  Duration grace_;
  Duration startup_grace_;
  Duration liveness_grace_;
  Duration min_grace_;
  Duration delay_{};
  TimePoint changed_at_;  // The last start or exit.
  std::uint64_t restarts_;
  int usual_stop_signal_;
  std::optional<int> stop_signal_;  // For this termination.
  RestartPolicy policy_;
  State state_ = State::idle;
  KillCause cause_ = KillCause::stop;
  SignalTurn turn_ = SignalTurn::at_once;
  bool has_post_start_;
  bool has_pre_stop_;
  bool announced_ = false;
  bool has_exited_ = false;
  bool restart_requested_ = false;
  bool restarts_group_ = false;
  bool stopping_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
