#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <probekit/detail/monitor/pacing.hpp>
#include <probekit/detail/monitor/tally.hpp>
#include <probekit/detail/monitor/worker_ticker.hpp>
#include <probekit/duration.hpp>
#include <probekit/probe.hpp>
#include <probekit/threshold.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// None for an unknown result, which counts toward no threshold.
constexpr std::optional<Outcome> outcome_of(Status status) noexcept {
  if (status == Status::unknown) return std::nullopt;
  return status == Status::failure ? Outcome::failure : Outcome::success;
}

/// What a finished attempt came to.
struct Judgement {
  Decision decision{};
  bool counted{false};
  bool extra{false};
  bool passive{false};  // Of real traffic, not of an attempt.
};

/// When one probe runs and what its outcomes add up to. It reads no clock and does no I/O.
/// Whether it may run at all is for `WorkerSet`, which opens and closes it.
class Worker {
 public:
  explicit Worker(const Probe& probe)
      : tally_{probe.policy, {probe.success_threshold, probe.failure_threshold}},
        ticker_{TimePoint{}, probe.period},
        initial_delay_{probe.initial_delay},
        fast_period_{probe.fast_period},
        pacing_{Pacing::of(probe)} {}

  [[nodiscard]] bool is_open() const noexcept { return open_; }
  [[nodiscard]] Duration initial_delay() const noexcept { return initial_delay_; }
  [[nodiscard]] TimePoint next_tick() const noexcept { return ticker_.next(); }
  [[nodiscard]] Progress progress() const noexcept { return tally_.progress(); }

  /// The longest time between two of its ticks.
  [[nodiscard]] Duration period() const noexcept {
    return pacing_ ? pacing_->longest_period() : ticker_.period();
  }

  /// The shortest time between two of its attempts that the user asked for.
  [[nodiscard]] Duration finest_period() const noexcept {
    const bool fast = extra_at_ != never && fast_period_ != Duration::zero();
    return fast ? (std::min)(fast_period_, ticker_.period()) : ticker_.period();
  }

  /// When the next attempt should begin. Overdue is no earlier than the end of the last attempt,
  /// so that a slow probe goes to the back of the queue.
  [[nodiscard]] TimePoint due() const noexcept {
    if (!open_ || run_ != Run::none) return never;
    return (std::max)((std::min)({ticker_.next() + jitter(), extra_at_, triggered_at_}),
                      idle_since_);
  }

  /// Since when attempts have been allowed; `never` if they are not.
  [[nodiscard]] TimePoint open_since() const noexcept {
    return open_ ? (std::max)(opened_at_, earliest_) : never;
  }

  /// True while the attempt in flight belongs to a time that is over.
  [[nodiscard]] bool is_stale() const noexcept { return run_ == Run::stale; }

  /// Lets it run on the ticks after `now` that are not before `earliest`.
  void open(TimePoint now, TimePoint earliest) noexcept {
    open_ = true;
    opened_at_ = now;
    earliest_ = earliest;
    ticker_.seek_after(now);
    ticker_.skip_before(earliest);
  }

  void close() noexcept {
    open_ = false;
    extra_at_ = never;
    triggered_at_ = never;
    announced_ = false;
    if (run_ != Run::none) run_ = Run::stale;
    if (pacing_) {
      pacing_->note_outcome(Outcome::success);
      ticker_ = Ticker{ticker_.next(), pacing_->period()};
    }
  }

  /// Asks for an extra attempt as soon as the initial delay allows.
  void hurry(TimePoint now) noexcept { extra_at_ = (std::max)(now, earliest_); }

  /// Counts the period from the extra attempt, as the kubelet does for readiness.
  void tick_from_extra() noexcept {
    ticker_ = Ticker{extra_at_ + ticker_.period(), ticker_.period()};
  }

  /// Sets the phase: ticks fall whole periods from `time`.
  void tick_at(TimePoint time) noexcept { ticker_ = Ticker{time, ticker_.period()}; }
  void trigger(TimePoint now) noexcept { triggered_at_ = (std::min)(triggered_at_, now); }

  /// As `trigger`, but the attempt counts as a tick's does.
  void announce(TimePoint now) noexcept {
    trigger(now);
    announced_ = true;
  }

  void forget_streak() noexcept { tally_.reset(); }

  void seed_jitter(std::uint64_t seed) noexcept {
    if (pacing_) pacing_->seed(seed);
  }

  /// An attempt begins, and stands for everything that is due: missed ticks do not burst.
  void begin(TimePoint now) noexcept {
    const Run off_tick = std::exchange(announced_, false) ? Run::announced : Run::extra;
    run_ = ticker_.next() <= now ? Run::tick : off_tick;
    if (run_ == Run::tick) ticker_.skip_through((std::max)(now - jitter(), ticker_.next()));
    triggered_at_ = never;
    if (extra_at_ <= now) extra_at_ = never;
  }

  /// The attempt that was due at `due` found no room after all, and is due again.
  void postpone(TimePoint due) noexcept {
    announced_ = announced_ || run_ == Run::announced;
    if (std::exchange(run_, Run::none) == Run::tick) ticker_.seek_after(due - ticker_.period());
    trigger(due);
    idle_since_ = due;
  }

  /// The attempt ended. The worker is idle again even if the policy throws.
  Judgement finish(std::optional<Outcome> outcome, TimePoint now, const Result& result = {}) {
    const Run run = std::exchange(run_, Run::none);
    idle_since_ = now;
    const bool extra = run == Run::extra;
    if (!outcome || run == Run::stale) {
      return {.decision = {.progress = tally_.progress()}, .extra = extra};
    }
    attempt_failed_ = outcome == Outcome::failure;
    if (extra && attempt_failed_) {
      // It must not fail the probe, but successes on either side of it are not in a row.
      if (tally_.ends_with(Outcome::success) && !passing_) tally_.break_streak(result, now);
      pace(outcome, std::nullopt, now);
      return {.decision = {.progress = tally_.progress_toward_failure()}, .extra = true};
    }
    const Decision decision = tally_.count(*outcome, result, now);
    pace(outcome, decision.verdict, now);
    return {.decision = decision, .counted = true, .extra = extra};
  }

  /// Counts an outcome of real traffic. A server that is draining fails its probe and still answers
  /// requests. So after a failed attempt a success cancels only the reported failures, which are
  /// kept from the policy for as long as they can be cancelled.
  Judgement report(Outcome outcome, const Result& result, TimePoint now) {
    const bool failure = outcome == Outcome::failure;
    if (attempt_failed_ && !failure) tally_.drop_deferred_failures();
    if (attempt_failed_ && (!failure || tally_.defer_failure(result))) return {.passive = true};
    const Decision decision = tally_.count(outcome, result, now);
    pace(failure ? std::optional{outcome} : std::nullopt, decision.verdict, now);
    return {.decision = decision, .counted = true, .passive = true};
  }

  /// As `report` for each, while the probe passes. The policy sees them with the next outcome.
  void report_successes(int count) noexcept {
    if (attempt_failed_) {
      tally_.drop_deferred_failures();
    } else {
      tally_.defer_successes(count);
    }
  }

  /// Tells it whether its probe passes, which is what extra attempts are for.
  void set_passing(bool passing) noexcept {
    passing_ = passing;
    if (passing) extra_at_ = never;
  }

  /// Plans the next attempt of the fast period, if there is to be one.
  void poll_again(TimePoint now) noexcept {
    if (open_ && !passing_ && fast_period_ != Duration::zero() && now >= earliest_) {
      extra_at_ = now + fast_period_;
    }
  }

  /// Takes over the streak of `old`, in preparation for `adopt`.
  void inherit_streak(const Worker& old) { tally_.inherit(old.tally_); }

  /// Takes the settings and streak of `fresh`, and keeps its own tick phase and attempt.
  void adopt(Worker&& fresh, TimePoint now) noexcept {
    tally_ = std::move(fresh.tally_);
    if (pacing_ && fresh.pacing_) fresh.pacing_->inherit(*pacing_);
    pacing_ = std::move(fresh.pacing_);
    const Duration wanted = pacing_ ? pacing_->period() : fresh.ticker_.period();
    if (initial_delay_ != fresh.initial_delay_ || ticker_.period() != wanted) {
      initial_delay_ = fresh.initial_delay_;
      ticker_.retune(wanted, now);
    }
    if (std::exchange(fast_period_, fresh.fast_period_) != fast_period_ &&
        extra_at_ > now + fast_period_) {
      poll_again(now);
    }
  }

  /// After `adopt`: applies an initial delay that may have changed.
  void set_earliest(TimePoint earliest, TimePoint now) noexcept {
    const bool first_extra_pending = extra_at_ != never && extra_at_ == earliest_;
    earliest_ = earliest;
    ticker_.skip_before(earliest);
    if (first_extra_pending || extra_at_ < earliest) hurry(now);
  }

 private:
  enum class Run : std::uint8_t { none, tick, extra, announced, stale };

  [[nodiscard]] Duration jitter() const noexcept {
    return pacing_ ? pacing_->delay_of(ticker_.next()) : Duration::zero();
  }

  /// Changes to or from the failing period.
  void pace(std::optional<Outcome> outcome, std::optional<Outcome> verdict,
            TimePoint now) noexcept {
    if (!pacing_) return;
    if (outcome) pacing_->note_outcome(*outcome);
    if (verdict) pacing_->note_verdict(*verdict);
    if (pacing_->period() == ticker_.period()) return;
    ticker_.retune(pacing_->period(), now);
    ticker_.skip_before(earliest_);
  }

  Tally tally_;
  Ticker ticker_;
  Duration initial_delay_;
  Duration fast_period_;
  std::unique_ptr<Pacing> pacing_;
  TimePoint opened_at_{};
  TimePoint earliest_{};
  TimePoint extra_at_{never};
  TimePoint triggered_at_{never};
  TimePoint idle_since_{(TimePoint::min)()};
  Run run_{Run::none};
  bool open_{false};
  bool passing_{false};
  bool attempt_failed_{false};
  bool announced_{false};
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
