#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <list>
#include <optional>
#include <utility>

#include <probekit/detail/attempt/stall_meter.hpp>
#include <probekit/detail/monitor/admission.hpp>
#include <probekit/detail/monitor/entry.hpp>
#include <probekit/detail/monitor/event_queue.hpp>
#include <probekit/detail/monitor/snapshot.hpp>
#include <probekit/detail/monitor/target_table.hpp>
#include <probekit/detail/util/scope_exit.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// What the engine is to do after a try.
enum class AfterTry : std::uint8_t { done, again };

/// A monitor's attempts in flight: which probe may begin one, and what each result comes to. It
/// reads no clock and calls no strategy. Every member needs the monitor's lock, and only the strand
/// changes the list.
class RunningAttempts {
 public:
  using Iterator = std::list<RunningAttempt>::iterator;

  /// `kept` counts the idle connections.
  RunningAttempts(const MonitorOptions& options, TargetTable& targets, EventQueue& events,
                  const std::atomic<std::size_t>& kept) noexcept
      : targets_{&targets},
        events_{&events},
        admission_{options.max_in_flight, kept},
        excuse_stalls_{options.excuse_stalls} {}

  RunningAttempts(const RunningAttempts&) = delete;
  RunningAttempts& operator=(const RunningAttempts&) = delete;

  [[nodiscard]] bool empty() const noexcept { return running_.empty(); }
  [[nodiscard]] std::size_t size() const noexcept { return running_.size(); }
  [[nodiscard]] Iterator begin() noexcept { return running_.begin(); }
  [[nodiscard]] Iterator end() noexcept { return running_.end(); }

  [[nodiscard]] bool excuses_stalls() const noexcept { return excuse_stalls_; }
  [[nodiscard]] StallMeter& stall_meter() noexcept { return meter_; }

  /// Tells each attempt of a stall, which may be zero, and fits the heartbeat to those that remain.
  void note_stall(Duration stall, TimePoint now) {
    meter_.rest();
    for (RunningAttempt& attempt : running_) {
      attempt.stalls.note(stall, now);
      meter_.watch(attempt.timeout, now);
    }
  }

  /// The waiting probe whose turn it is; null if there is none, or no room for it.
  [[nodiscard]] ScheduledProbe* next_to_start(TimePoint now) {
    WaitQueue& queue = targets_->wait_queue();
    if (queue.size() == 0) return nullptr;
    Queued* const next = queue.next(admission_.room(queue.running(), now));
    return next != nullptr ? &probe_of(*next) : nullptr;
  }

  /// Takes `probe` out of the wait queue, and gives it an attempt.
  Iterator add(ScheduledProbe& probe, TimePoint now) {
    if (spare_.empty()) spare_.emplace_back();
    running_.splice(running_.end(), spare_, spare_.begin());
    running_.back() = RunningAttempt{.probe = &probe, .demand = probe.demand};
    probe.attempt = &running_.back();
    targets_->wait_queue().erase(probe);
    targets_->wait_queue().note_start(probe.demand);
    probe.worker.begin(now);
    return std::prev(running_.end());
  }

  void begin_try(RunningAttempt& attempt, TimePoint now) {
    ++attempt.tries;
    attempt.timeout = attempt.probe->options.timeout;
    admission_.note_try(attempt);
    meter_.watch(attempt.timeout, now);
    attempt.stalls = TryStalls{meter_, now};
  }

  /// How many idle connections must yield to the try that has just begun.
  [[nodiscard]] std::size_t connections_to_close(TimePoint now) noexcept {
    return admission_.connections_to_close(targets_->wait_queue().running(), now);
  }

  /// Removes the attempt, unless it is to be tried again. An exception from the policy propagates.
  [[nodiscard]] AfterTry end_try(Iterator attempt, Result&& result, TimePoint now) {
    if (is_stale(*attempt)) return discard(attempt, now);
    const Crowding crowding =
        admission_.judge(*attempt, result, targets_->wait_queue().running(), now);
    if (crowding == Crowding::certain) return postpone(attempt);
    if (crowding == Crowding::suspected) return AfterTry::again;
    if (excuse_stalls_)
      attempt->probe->excuse.apply(result, attempt->stalls, attempt->timeout, now);
    if (result.status == Status::unknown && attempt->tries < max_tries) return AfterTry::again;
    return judge(attempt, std::move(result), now);
  }

 private:
  static constexpr int max_tries = 3;

  AfterTry judge(Iterator attempt, Result&& result, TimePoint now) {
    ScheduledProbe& probe = *attempt->probe;
    events_->reserve();
    record(probe.last, result, now);
    probe.demand.unanswered = went_unanswered(result, attempt->timeout);
    remove(attempt);
    const ScopeExit reschedule{[&] { targets_->reschedule(*probe.entry); }};
    const bool counts = !probe.entry->state.has_failed(probe.kind);
    collect_successes(probe);
    const Judgement judgement =
        probe.worker.finish(counts ? outcome_of(result.status) : std::nullopt, now, result);
    probe.last.progress = judgement.decision.progress;
    const Changes changes = probe.entry->state.apply(probe.kind, judgement, now);
    events_->push(*probe.entry, changes, JudgedAttempt{probe.kind, std::move(result), judgement});
    return AfterTry::done;
  }

  AfterTry postpone(Iterator attempt) noexcept {
    ScheduledProbe& probe = *attempt->probe;
    remove(attempt);
    probe.worker.postpone(probe.due);
    targets_->reschedule(probe);
    return AfterTry::done;
  }

  AfterTry discard(Iterator attempt, TimePoint now) {
    ScheduledProbe* const probe = attempt->probe;
    remove(attempt);
    if (probe != nullptr) {
      probe->worker.finish(std::nullopt, now);
      targets_->reschedule(*probe);
    }
    return AfterTry::done;
  }

  void remove(Iterator attempt) noexcept {
    if (ScheduledProbe* const probe = attempt->probe) {
      probe->attempt = nullptr;
      if (probe->connections) probe->connections->pool->end_attempt();
    }
    targets_->wait_queue().note_end(attempt->demand);
    attempt->handle = {};
    spare_.splice(spare_.begin(), running_, attempt);
  }

  TargetTable* targets_;
  EventQueue* events_;
  StallMeter meter_;
  Admission admission_;
  std::list<RunningAttempt> running_;
  std::list<RunningAttempt> spare_;  // Nodes to use again, so that an attempt allocates none.
  bool excuse_stalls_;
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
