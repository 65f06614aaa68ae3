#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <limits>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <typeinfo>
#include <utility>

#include <probekit/detail/asio.hpp>
#include <probekit/detail/attempt_driver.hpp>
#include <probekit/detail/clock.hpp>
#include <probekit/detail/monitor/alarm.hpp>
#include <probekit/detail/monitor/entry.hpp>
#include <probekit/detail/monitor/outbox.hpp>
#include <probekit/detail/monitor/roster.hpp>
#include <probekit/detail/on_unwind.hpp>
#include <probekit/detail/scope_exit.hpp>
#include <probekit/detail/state/stall_meter.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::monitoring {

constexpr std::optional<Outcome> outcome_of(Status status) noexcept {
  if (status == Status::unknown) return std::nullopt;
  return status == Status::failure ? Outcome::failure : Outcome::success;
}

/// A strand over the plain `io_context` executor fits inside an `Executor`. Over the erased one it
/// does not, and Asio then allocates for every operation, where `bad_alloc` ends the program.
inline Executor strand_over(const Executor& executor) {
#if defined(__cpp_rtti) && !defined(ASIO_NO_TYPEID)
  using Plain = asio::io_context::executor_type;
  if (executor.target_type() == typeid(Plain)) return asio::make_strand(*executor.target<Plain>());
#endif
  return asio::make_strand(executor);
}

/// The half of a monitor that runs on its strand: it starts, cancels and judges attempts, and
/// calls back. Any thread may change the roster under the lock, having rung the alarm. Strategies
/// and callbacks are called without the lock.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  Engine(const Executor& executor, MonitorOptions options)
      : executor_{options.threads == Threads::many ? strand_over(executor) : executor},
        clock_{&service_of<Clock>(executor)},
        roster_{options.slack},
        outbox_{std::move(options.on_change), std::move(options.on_attempt)},
        max_in_flight_{options.max_in_flight != 0 ? options.max_in_flight
                                                  : std::numeric_limits<std::size_t>::max()} {}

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
  [[nodiscard]] TimePoint now() const noexcept { return clock_->now(); }

  [[nodiscard]] Lock lock() { return Lock{mutex_}; }
  [[nodiscard]] Roster& roster() noexcept { return roster_; }
  [[nodiscard]] Outbox& outbox() noexcept { return outbox_; }

  /// Under the lock: does all that can fail about a change to the roster, before it is made.
  void begin_change() {
    outbox_.reserve();
    alarm_->ring();
  }

  void end_change(Entry& entry, Changes changes) noexcept {
    roster_.reschedule(entry);
    outbox_.push(entry, changes);
  }

  /// Removes every target. The attempts in flight keep the engine until they are cancelled.
  void close() noexcept {
    NameIndex removed;
    Lock held{mutex_};
    removed = roster_.clear();
    if (!flights_.empty()) alarm_->try_to_ring();
    outbox_.await_silence(held);
  }

  /// The context is being destroyed: lets go of everything that refers to it.
  void leave_context() noexcept {
    alarm_->shut();
    close();
    outbox_.drop_events();
    executor_ = Executor{};
  }

 private:
  using Flights = std::list<Flight>;

  static constexpr int max_tries = 3;
  // After this many the loop gets a turn, so that a backlog does not stall those in flight.
  static constexpr int most_starts_at_once = 64;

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
      const TimePoint woke = now();
      if (woke < next_beat_) return;
      const TimePoint owed = std::exchange(next_beat_, never);
      for (Flight& flight : flights_) {
        flight.stalls.beat(owed, woke);
        next_beat_ = std::min(next_beat_, flight.stalls.next_beat(woke));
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
    start_due(held);
    if (flights_.empty()) next_beat_ = never;
    alarm_->set(next_wake());
  }

  [[nodiscard]] bool has_room() const noexcept { return flights_.size() < max_in_flight_; }

  TimePoint next_wake() noexcept {
    if (!outbox_.empty() || roster_.has_stale_flights()) return TimePoint{};
    return std::min(next_beat_, has_room() ? roster_.agenda().wake() : never);
  }

  /// At the cap, probes that are due just stay on the agenda, which is the queue.
  void start_due(Lock& held) {
    const TimePoint woke = now();
    if (!has_room() || !roster_.agenda().is_time(woke)) return;
    for (int started = 0;
         started < most_starts_at_once && has_room() && roster_.agenda().first_due() <= woke;
         ++started) {
      if (spare_flights_.empty()) spare_flights_.emplace_back();
      flights_.splice(flights_.end(), spare_flights_, spare_flights_.begin());
      Slot& slot = roster_.first();
      flights_.back() = Flight{.slot = &slot};
      slot.flight = &flights_.back();
      slot.worker.begin(now());
      roster_.reschedule(slot);
      launch(held, std::prev(flights_.end()));
    }
  }

  void launch(Lock& held, Flights::iterator flight) {
    const TimePoint started = now();
    const AttemptOptions options = flight->slot->options;
    ++flight->tries;
    flight->stalls = StallMeter{options.timeout, started};
    next_beat_ = std::min(next_beat_, flight->stalls.next_beat(started));

    const ScopeExit relock{[&held] { held.lock(); }};
    const std::shared_ptr<const PreparedCheck> check = flight->slot->check;
    held.unlock();
    start_attempt(
        executor_, *check, options, flight->handle,
        [self = shared_from_this(), flight](Result result) { self->on_result(flight, result); });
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
    excuse_stall(*flight, result);
    if (result.status == Status::unknown && flight->tries < max_tries) return launch(held, flight);

    Slot& slot = *flight->slot;
    outbox_.reserve();
    record(slot.last, result);
    retire(flight);
    const ScopeExit reschedule{[&] { roster_.reschedule(*slot.entry); }};
    const TimePoint ended = now();
    const Judgement judgement = slot.worker.finish(outcome_of(result.status), ended);
    slot.last.progress = judgement.decision.progress;
    const Changes changes = slot.entry->state.apply(slot.kind, judgement, ended);
    outbox_.push(*slot.entry, changes, JudgedAttempt{slot.kind, std::move(result), judgement});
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
    flight->handle = {};
    spare_flights_.splice(spare_flights_.begin(), flights_, flight);
  }

  /// A failure that the deadline caused says nothing about a target that we were not listening
  /// to. A strategy may give its own reason at the deadline, so the time taken counts too.
  void excuse_stall(const Flight& flight, Result& result) const {
    const bool passed_by_timeout = result && result.reason == Reason::timeout;
    if (result.status != Status::failure && !passed_by_timeout) return;
    StallMeter stalls = flight.stalls;
    stalls.beat(next_beat_, now());  // A stall may be ending only now.
    const bool by_deadline =
        result.reason == Reason::timeout || result.timings.total >= stalls.timeout();
    if (!by_deadline || !stalls.is_spoilt()) return;
    result.message = "no verdict: the agent was stalled for " + format_duration(stalls.stalled()) +
                     " of an attempt with a timeout of " + format_duration(stalls.timeout());
    result.status = Status::unknown;
    result.reason = Reason::stalled;
  }

  Executor executor_;
  Clock* clock_;
  std::shared_ptr<Alarm> alarm_;
  std::mutex mutex_;  // Guards all that follows.
  Roster roster_;
  Outbox outbox_;
  Flights flights_;
  Flights spare_flights_;
  TimePoint next_beat_{never};  // One heartbeat serves the stall meters of all flights.
  std::size_t max_in_flight_;
  bool interrupted_{false};
};

}  // namespace probekit::detail::monitoring
