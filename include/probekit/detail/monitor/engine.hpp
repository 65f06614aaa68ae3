#pragma once

#include <algorithm>
#include <chrono>
#include <iterator>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/clock.hpp>
#include <probekit/detail/attempt/driver.hpp>
#include <probekit/detail/attempt/stall_meter.hpp>
#include <probekit/detail/monitor/budget.hpp>
#include <probekit/detail/monitor/entry.hpp>
#include <probekit/detail/monitor/event_queue.hpp>
#include <probekit/detail/monitor/executors.hpp>
#include <probekit/detail/monitor/punctuality.hpp>
#include <probekit/detail/monitor/snapshot.hpp>
#include <probekit/detail/monitor/target_table.hpp>
#include <probekit/detail/monitor/wake_timer.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/detail/util/scope_exit.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

constexpr std::optional<Outcome> outcome_of(Status status) noexcept {
  if (status == Status::unknown) return std::nullopt;
  return status == Status::failure ? Outcome::failure : Outcome::success;
}

/// The half of a monitor that runs on its strand: it starts, cancels and judges attempts, and
/// calls back. Any thread may change the roster under the lock, having rung the alarm. Strategies
/// and callbacks are called without the lock.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  Engine(const Executor& executor, MonitorOptions options)
      : executor_{options.threads == Threads::many ? strand_over(executor) : executor},
        clock_{&service_of<Clock>(executor)},
        roster_{options},
        outbox_{options},
        budget_{options.max_in_flight},
        excuse_stalls_{options.excuse_stalls} {
    if (const auto* const plain = plain_executor(executor)) context_ = &plain->context();
  }

  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  ~Engine() {
    if (alarm_) alarm_->shut();
  }

  /// The second half of construction, for which the engine must be shared.
  void connect(const Executor& executor, Threads threads) {
    alarm_ = std::make_shared<Alarm>(executor, threads == Threads::many ? executor_ : Executor{},
                                     [weak = weak_from_this()] {
                                       if (const auto self = weak.lock()) self->on_alarm();
                                     });
  }

  /// The strand. Empty once the context has gone.
  [[nodiscard]] const Executor& executor() const noexcept { return executor_; }
  [[nodiscard]] TimePoint now() const noexcept {
    return clock_ != nullptr ? clock_->now() : TimePoint{};
  }

  [[nodiscard]] Lock lock() { return Lock{mutex_}; }
  [[nodiscard]] Roster& roster() noexcept { return roster_; }
  [[nodiscard]] Outbox& outbox() noexcept { return outbox_; }

  /// Under the lock: whether the `Monitor` has been destroyed.
  [[nodiscard]] bool closed() const noexcept { return closed_; }

  [[nodiscard]] MonitorStatus status() {
    const Lock held{mutex_};
    MonitorStatus status = load();
    const bool stopped = context_ != nullptr && context_->stopped();
    status.loop_stopped = clock_ == nullptr || punctuality_.missed_turn(now()) ||
                          (stopped && punctuality_.expects_turn());
    return status;
  }

  /// Under the lock: does all that can fail about a change to the roster, before it is made.
  void begin_change() {
    outbox_.reserve();
    alarm_->ring();
  }

  void end_change(Entry& entry, Changes changes) noexcept {
    roster_.reschedule(entry);
    outbox_.push(entry, changes);
    punctuality_.expect_turn_by(now());
    for (const std::unique_ptr<Slot>& slot : entry.settings.slots) {
      if (slot) punctuality_.note_period(slot->worker.period());
    }
  }

  /// Removes every target. The attempts in flight keep the engine until they are cancelled.
  void close() noexcept {
    shut([this] { closed_ = true; });
  }

  /// The context is being destroyed: lets go of everything that refers to it.
  void leave_context() noexcept {
    alarm_->shut();
    shut([this] {
      clock_ = nullptr;
      context_ = nullptr;
    });
    outbox_.drop_events();
    executor_ = Executor{};
  }

 private:
  using Flights = std::list<Flight>;

  static constexpr int max_tries = 3;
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
    removed = roster_.clear();
    outbox_.set_status(std::nullopt);
    if (!flights_.empty() || punctuality_.is_behind()) alarm_->try_to_ring();
    outbox_.await_silence(held);
  }

  /// Runs `step`, then whatever else there is to do. After an exception, from user code or for
  /// lack of memory, the alarm brings us back to look for what was left half done.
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
          alarm_->try_to_ring();
        });
  }

  void on_alarm() {
    turn([this](Lock& held) {
      starts_left_ = most_starts_at_once;
      const TimePoint woke = now();
      const Duration stall = woke >= meter_.next_beat() ? meter_.beat(woke) : Duration{};
      if (stall == Duration::zero() && woke < next_review_) return;
      next_review_ = woke + review_interval;
      // The attempt that needed the quickest heartbeat may have ended.
      meter_.rest();
      for (Flight& flight : flights_) {
        flight.stalls.note(stall, woke);
        meter_.watch(flight.timeout, woke);
      }
      sweep(held);
    });
  }

  void on_result(Flights::iterator flight, Result& result) {
    turn([&](Lock& held) { land(held, flight, std::move(result)); });
  }

  void carry_on(Lock& held) {
    // Callbacks go first: one that removes or restarts a target spares it the next attempt.
    outbox_.deliver(held);
    const bool stale = roster_.take_stale_flights();
    if (std::exchange(interrupted_, false) || stale) sweep(held);
    const TimePoint time = now();
    roster_.enqueue_due(time);
    const bool more_to_start = start_queued(held, time);
    review_backlog(time);
    if (flights_.empty()) meter_.rest();
    const TimePoint wake = more_to_start ? TimePoint{} : next_wake();
    punctuality_.expect_turn(std::max(wake, time));
    alarm_->set(wake);
  }

  TimePoint next_wake() noexcept {
    if (!outbox_.empty() || roster_.has_stale_flights()) return TimePoint{};
    const bool in_trouble = roster_.queue().size() != 0 || punctuality_.is_behind();
    return std::min(
        {meter_.next_beat(), roster_.agenda().wake(), in_trouble ? next_review_ : never});
  }

  [[nodiscard]] MonitorStatus load() noexcept {
    return {.in_flight = flights_.size(),
            .backlog = roster_.queue().size(),
            .behind = punctuality_.is_behind()};
  }

  void review_backlog(TimePoint time) noexcept {
    WaitQueue& queue = roster_.queue();
    queue.for_each_first([&](const Queued& first) {
      punctuality_.note_wait(first.due, slot_of(first).worker.period(), time);
    });
    const bool has_work =
        !flights_.empty() || queue.size() != 0 || roster_.agenda().first_due() != never;
    if (punctuality_.review(has_work, time) && !closed_) outbox_.set_status(load());
  }

  /// True if it stopped only to give the loop a turn.
  bool start_queued(Lock& held, TimePoint time) {
    WaitQueue& queue = roster_.queue();
    while (queue.size() != 0) {
      Queued* const next = queue.next(budget_.room(queue.running(), time));
      if (next == nullptr) break;
      if (starts_left_ == 0) return true;
      --starts_left_;
      if (spare_flights_.empty()) spare_flights_.emplace_back();
      flights_.splice(flights_.end(), spare_flights_, spare_flights_.begin());
      Slot& slot = slot_of(*next);
      flights_.back() = Flight{.slot = &slot, .demand = slot.demand};
      slot.flight = &flights_.back();
      queue.erase(slot);
      queue.note_start(slot.demand);
      budget_.note_start();
      punctuality_.note_wait(slot.due, slot.worker.period(), time);
      slot.worker.begin(now());
      launch(held, std::prev(flights_.end()));
    }
    return false;
  }

  void launch(Lock& held, Flights::iterator flight) {
    const TimePoint started = now();
    const AttemptOptions options = flight->slot->options;
    ++flight->tries;
    flight->timeout = options.timeout;
    flight->process_shortages_before = budget_.process_shortages();
    meter_.watch(options.timeout, started);
    flight->stalls = TryStalls{meter_, started};

    const ScopeExit relock{[&held] { held.lock(); }};
    const std::shared_ptr<const PreparedCheck> check = flight->slot->check;
    held.unlock();
    start_attempt(
        executor_, *check, options, flight->handle,
        [self = shared_from_this(), flight](Result result) { self->on_result(flight, result); },
        excuse_stalls_ ? &flight->stalls : nullptr);
  }

  /// Cancels the attempts that nobody wants, and lands those whose result an exception swallowed.
  /// Only the strand changes the list, so the lock can be let go on the way.
  void sweep(Lock& held) {
    for (auto next = flights_.begin(); next != flights_.end();) {
      const auto flight = next++;
      if (!flight->handle.running()) {
        land(held, flight, Result::unknown(Reason::out_of_resources, "out of memory"));
      } else if (is_stale(*flight)) {
        held.unlock();
        const ScopeExit relock{[&held] { held.lock(); }};
        flight->handle.cancel();
      }
    }
  }

  void land(Lock& held, Flights::iterator flight, Result result) {
    if (is_stale(*flight)) return discard(flight);
    Slot& slot = *flight->slot;
    const TimePoint ended = now();
    if (was_crowded_out(*flight, result, ended)) return postpone(flight);
    if (excuse_stalls_) slot.excuse.apply(result, flight->stalls, flight->timeout, ended);
    if (result.status == Status::unknown && flight->tries < max_tries) return launch(held, flight);

    outbox_.reserve();
    record(slot.last, result, ended);
    slot.demand.unanswered = went_unanswered(result, flight->timeout);
    retire(flight);
    const ScopeExit reschedule{[&] { roster_.reschedule(*slot.entry); }};
    const bool counts = !slot.entry->state.has_failed(slot.kind);
    const Judgement judgement =
        slot.worker.finish(counts ? outcome_of(result.status) : std::nullopt, ended);
    slot.last.progress = judgement.decision.progress;
    const Changes changes = slot.entry->state.apply(slot.kind, judgement, ended);
    outbox_.push(*slot.entry, changes, JudgedAttempt{slot.kind, std::move(result), judgement});
  }

  /// Whether our other attempts had taken what this one needed, so that it only has to wait.
  bool was_crowded_out(const Flight& flight, const Result& result, TimePoint time) {
    const bool command_failed = flight.demand.command && result.reason == Reason::exit_code;
    if (!command_failed && result.reason != Reason::out_of_resources) return false;
    AttemptCounts others = roster_.queue().running();
    --others.all;
    others.commands -= flight.demand.command ? 1 : 0;
    if (command_failed) {
      if (flight.slot->last.status == Status::success) budget_.note_new_failure(others, time);
      return budget_.process_shortages() != flight.process_shortages_before;
    }
    budget_.note_shortage(flight.demand.command, others, time);
    return !has_room(flight.demand, others, budget_.room(others, time));
  }

  void postpone(Flights::iterator flight) noexcept {
    Slot& slot = *flight->slot;
    retire(flight);
    slot.worker.postpone(slot.due);
    roster_.reschedule(slot);
  }

  void discard(Flights::iterator flight) {
    Slot* const slot = flight->slot;
    retire(flight);
    if (slot == nullptr) return;
    slot->worker.finish(std::nullopt, now());
    roster_.reschedule(*slot);
  }

  void retire(Flights::iterator flight) noexcept {
    if (flight->slot != nullptr) flight->slot->flight = nullptr;
    roster_.queue().note_end(flight->demand);
    flight->handle = {};
    spare_flights_.splice(spare_flights_.begin(), flights_, flight);
  }

  Executor executor_;
  std::shared_ptr<Alarm> alarm_;
  StallMeter meter_;                    // For the strand alone.
  std::mutex mutex_;                    // Guards all that follows.
  Clock* clock_;                        // Null once the context has gone.
  asio::io_context* context_{nullptr};  // If the executor shows it.
  Roster roster_;
  Outbox outbox_;
  Budget budget_;
  Punctuality punctuality_;
  Flights flights_;
  Flights spare_flights_;
  TimePoint next_review_{};
  int starts_left_{most_starts_at_once};
  bool excuse_stalls_;
  bool interrupted_{false};
  bool closed_{false};
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
