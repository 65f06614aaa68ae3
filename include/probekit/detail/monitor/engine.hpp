#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/clock.hpp>
#include <probekit/detail/attempt/driver.hpp>
#include <probekit/detail/attempt/stall_meter.hpp>
#include <probekit/detail/monitor/entry.hpp>
#include <probekit/detail/monitor/event_queue.hpp>
#include <probekit/detail/monitor/executors.hpp>
#include <probekit/detail/monitor/kept_connections.hpp>
#include <probekit/detail/monitor/punctuality.hpp>
#include <probekit/detail/monitor/running_attempts.hpp>
#include <probekit/detail/monitor/target_table.hpp>
#include <probekit/detail/monitor/wake_timer.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/detail/util/scope_exit.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/workload_group_events.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// What a health server is to say of the group whose monitor this is.
struct GroupState {
  GroupPhase phase;
  bool ready;
};

/// The half of a monitor that runs on its strand: it wakes when there is work, starts and cancels
/// attempts, and calls back. Any thread may change the target table under the lock, having woken
/// the engine. Strategies and callbacks are called without the lock.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  Engine(const Executor& executor, MonitorOptions options)
      : executor_{options.threads == Threads::many ? strand_over(executor) : executor},
        clock_{&service_of<Clock>(executor)},
        targets_{options},
        events_{options},
        running_{options, targets_, events_, idle_.count} {
    if (const auto* const plain = plain_executor(executor)) context_ = &plain->context();
  }

  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  ~Engine() {
    if (wake_timer_) wake_timer_->shut();
  }

  /// The second half of construction, for which the engine must be shared.
  void connect(const Executor& executor, Threads threads) {
    wake_timer_ = std::make_shared<WakeTimer>(
        executor, threads == Threads::many ? executor_ : Executor{}, [weak = weak_from_this()] {
          if (const auto self = weak.lock()) self->on_wake();
        });
  }

  /// The strand. Empty once the context has gone.
  [[nodiscard]] const Executor& executor() const noexcept { return executor_; }
  [[nodiscard]] TimePoint now() const noexcept {
    return clock_ != nullptr ? clock_->now() : TimePoint{};
  }

  void keep_running() { wake_timer_->keep_running(); }

  [[nodiscard]] Lock lock() { return Lock{mutex_}; }
  [[nodiscard]] TargetTable& targets() noexcept { return targets_; }
  [[nodiscard]] EventQueue& events() noexcept { return events_; }

  /// Under the lock: whether the `Monitor` has been destroyed.
  [[nodiscard]] bool closed() const noexcept { return closed_; }

  /// Under the lock. None unless the monitor is a group's.
  [[nodiscard]] std::optional<GroupState> group() const noexcept { return group_; }

  void set_group(GroupState state) {
    const Lock held{mutex_};
    group_ = state;
  }

  [[nodiscard]] MonitorStatus status() {
    const Lock held{mutex_};
    MonitorStatus status = load();
    const bool stopped = context_ != nullptr && context_->stopped();
    status.loop_stopped = clock_ == nullptr || punctuality_.missed_turn(now()) ||
                          (stopped && punctuality_.expects_turn());
    return status;
  }

  /// Under the lock: does all that can fail about a change to the target table, before it is made.
  void begin_change() {
    events_.reserve();
    wake_timer_->wake_now();
  }

  void end_change(Entry& entry, Changes changes) noexcept {
    targets_.reschedule(entry);
    events_.push(entry, changes);
    punctuality_.expect_turn_by(now());
    for (const std::unique_ptr<ScheduledProbe>& probe : entry.settings.probes) {
      if (probe) punctuality_.note_period(probe->worker.period());
    }
  }

  /// Removes every target. Its attempts and connections keep the engine until they have ended.
  void close() noexcept {
    shut([this] { closed_ = true; });
  }

  /// The context is being destroyed: lets go of everything that refers to it.
  void leave_context() noexcept {
    wake_timer_->shut();
    shut([this] {
      clock_ = nullptr;
      context_ = nullptr;
    });
    events_.drop_events();
    targets_.released().close();
    executor_ = Executor{};
  }

 private:
  // After this many the loop gets a turn. So when the CPU is short, probes wait before their
  // timeouts begin, and those in flight are served promptly.
  static constexpr int most_starts_at_once = 64;
  // How often the attempts in flight, and a backlog, are looked over.
  static constexpr Duration review_interval = std::chrono::milliseconds{100};

  template <class Step>
  void shut(Step under_lock) noexcept {
    NameIndex removed;
    Lock held{mutex_};
    under_lock();
    removed = targets_.clear();
    events_.set_status(std::nullopt);
    const bool has_io = !running_.empty() || !targets_.released().empty();
    if (has_io || punctuality_.is_behind()) wake_timer_->try_to_wake();
    events_.await_silence(held);
  }

  /// Runs `step`, then whatever else there is to do. After an exception, from user code or for
  /// lack of memory, the wake timer brings us back to look for what was left half done.
  template <class Step>
  void turn(Step step) {
    Lock held{mutex_};
    on_unwind(
        [&] {
          step(held);
          carry_on(held);
        },
        [this] {
          interrupted_ = true;
          wake_timer_->try_to_wake();
        });
  }

  void on_wake() {
    turn([this](Lock& held) {
      starts_left_ = most_starts_at_once;
      const TimePoint woke = now();
      StallMeter& meter = running_.stall_meter();
      const Duration stall = woke >= meter.next_beat() ? meter.beat(woke) : Duration{};
      if (stall == Duration::zero() && woke < next_review_) return;
      next_review_ = woke + review_interval;
      running_.note_stall(stall, woke);
      sweep(held);
    });
  }

  void on_result(RunningAttempts::Iterator attempt, Result& result) {
    turn([&](Lock& held) { complete(held, attempt, std::move(result)); });
  }

  void on_announcement(const ProbeConnections& connections) {
    turn([&](Lock& /*held*/) {
      if (connections.probe != nullptr) targets_.announce(*connections.probe, now());
    });
  }

  std::weak_ptr<ConnectionPool> lend_pool(ScheduledProbe& probe) {
    if (!probe.keeps_connections) return {};
    if (!probe.connections) {
      auto made = std::make_unique<ProbeConnections>(ProbeConnections{.probe = &probe});
      made->pool = std::make_shared<ConnectionPool>(
          executor_, idle_,
          [self = shared_from_this(), own = made.get()] { self->on_announcement(*own); });
      probe.connections = std::move(made);
    }
    probe.connections->pool->begin_attempt();
    return probe.connections->pool;
  }

  void close_released(Lock& held) {
    if (targets_.released().empty()) return;
    ReleasedConnections released = std::move(targets_.released());
    held.unlock();
    released.close();
    held.lock();
  }

  void carry_on(Lock& held) {
    // Callbacks go first: one that removes or restarts a target spares it the next attempt.
    events_.deliver(held);
    close_released(held);
    const bool stale = targets_.take_stale_attempts();
    if (std::exchange(interrupted_, false) || stale) sweep(held);
    const TimePoint time = now();
    targets_.enqueue_due(time);
    const bool more_to_start = start_queued(held, time);
    review_backlog(time);
    if (running_.empty()) running_.stall_meter().rest();
    const TimePoint wake = more_to_start ? TimePoint{} : next_wake();
    punctuality_.expect_turn((std::max)(wake, time));
    wake_timer_->set(wake);
  }

  TimePoint next_wake() noexcept {
    if (!events_.empty() || targets_.has_stale_attempts() || !targets_.released().empty())
      return TimePoint{};
    const bool in_trouble = targets_.wait_queue().size() != 0 || punctuality_.is_behind();
    return (std::min)({running_.stall_meter().next_beat(), targets_.due_queue().wake(),
                       in_trouble ? next_review_ : never});
  }

  [[nodiscard]] MonitorStatus load() noexcept {
    return {.in_flight = running_.size(),
            .backlog = targets_.wait_queue().size(),
            .behind = punctuality_.is_behind(),
            .lateness = punctuality_.lateness(),
            .kept_connections = idle_.count};
  }

  void review_backlog(TimePoint time) noexcept {
    WaitQueue& queue = targets_.wait_queue();
    queue.for_each_first([&](const Queued& first) {
      punctuality_.note_wait(first.due, probe_of(first).worker.period(), time);
    });
    const bool has_work =
        !running_.empty() || queue.size() != 0 || targets_.due_queue().first_due() != never;
    if (punctuality_.review(has_work, time) && !closed_) events_.set_status(load());
  }

  /// True if it stopped only to give the loop a turn.
  bool start_queued(Lock& held, TimePoint time) {
    while (ScheduledProbe* const probe = running_.next_to_start(time)) {
      if (starts_left_ == 0) return true;
      --starts_left_;
      punctuality_.note_wait(probe->due, probe->worker.period(), time);
      launch(held, running_.add(*probe, now()));
    }
    return false;
  }

  void launch(Lock& held, RunningAttempts::Iterator attempt) {
    const TimePoint started = now();
    const AttemptOptions options = attempt->probe->options;
    running_.begin_try(*attempt, started);
    std::weak_ptr<ConnectionPool> pool = lend_pool(*attempt->probe);
    const std::size_t yielding = running_.connections_to_close(started);
    TryStalls* const stalls = running_.excuses_stalls() ? &attempt->stalls : nullptr;

    const ScopeExit relock{[&held] { held.lock(); }};
    const std::shared_ptr<const PreparedCheck> check = attempt->probe->check;
    held.unlock();
    evict(idle_, yielding);
    start_attempt(
        executor_, *check, options, attempt->handle,
        [self = shared_from_this(), attempt](Result&& result) { self->on_result(attempt, result); },
        stalls, std::move(pool));
  }

  /// Cancels the attempts that nobody wants, and completes those whose result an exception
  /// swallowed. Only the strand changes the list, so the lock can be let go on the way.
  void sweep(Lock& held) {
    for (auto next = running_.begin(); next != running_.end();) {
      const auto attempt = next++;
      if (!attempt->handle.running()) {
        complete(held, attempt, Result::unknown(Reason::out_of_resources, "out of memory"));
      } else if (is_stale(*attempt)) {
        held.unlock();
        const ScopeExit relock{[&held] { held.lock(); }};
        attempt->handle.cancel();
      }
    }
  }

  void complete(Lock& held, RunningAttempts::Iterator attempt, Result&& result) {
    const AfterTry next = running_.end_try(attempt, std::move(result), now());
    if (next == AfterTry::again) launch(held, attempt);
  }

  Executor executor_;
  std::shared_ptr<WakeTimer> wake_timer_;
  IdleConnections idle_;                // For the strand alone, but for its count.
  std::mutex mutex_;                    // Guards all that follows.
  Clock* clock_;                        // Null once the context has gone.
  asio::io_context* context_{nullptr};  // If the executor shows it.
  TargetTable targets_;
  EventQueue events_;
  Punctuality punctuality_;
  RunningAttempts running_;
  std::optional<GroupState> group_;
  TimePoint next_review_{};
  int starts_left_{most_starts_at_once};
  bool interrupted_{false};
  bool closed_{false};
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
