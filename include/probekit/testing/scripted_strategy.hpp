#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/timer.hpp>

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe or hook that gives the results it is told to. Copies share one script and one record,
/// so a test keeps a copy of what it hands to a `Monitor`. It is thread-safe.
class ScriptedStrategy {
 public:
  /// What one attempt does.
  struct Step {
    /// Gives `outcome` after `after`; with `no_deadline` it hangs.
    Step(Result outcome, Duration after = {}) : result(std::move(outcome)), delay(after) {}
    /// Gives a result with that status after `after`.
    Step(Status status, Duration after = {}) : Step(result_with(status), after) {}

    /// What it gives.
    Result result;
    /// How long it takes.
    Duration delay;
  };

  /// Always passes.
  ScriptedStrategy() = default;
  /// Plays `steps`, one for each attempt. The last one repeats.
  ScriptedStrategy(std::initializer_list<Step> steps) { play(steps); }

  /// Plays `steps` from the next attempt on, in place of what is left. The last one repeats.
  void play(std::vector<Step> steps) const {
    const std::lock_guard lock{shared_->mutex};
    shared_->steps = std::move(steps);
    shared_->next = 0;
  }

  /// How many attempts have begun.
  std::size_t attempts() const {
    const std::lock_guard lock{shared_->mutex};
    return shared_->attempts.size();
  }

  /// When each of them began.
  std::vector<TimePoint> attempt_times() const {
    const std::lock_guard lock{shared_->mutex};
    return shared_->attempts;
  }

  /// How many attempts were told to stop, by their deadline or their caller.
  std::size_t interruptions() const {
    const std::lock_guard lock{shared_->mutex};
    return shared_->interruptions;
  }

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& /*setup*/) const {
    return [shared = shared_](const Attempt& attempt) {
      Step step = shared->take(attempt.now());
      if (step.delay == Duration::zero()) return attempt.finish(std::move(step.result));
      auto timer = std::make_shared<Timer>(attempt.get_executor());
      timer->expires_after(step.delay);
      timer->async_wait([attempt, result = std::move(step.result)](AsioErrorCode error) {
        if (!error) attempt.finish(result);
      });
      attempt.slot().assign([shared, timer](asio::cancellation_type) {
        timer->cancel();
        const std::lock_guard lock{shared->mutex};
        ++shared->interruptions;
      });
    };
  }

 private:
  struct Shared {
    Step take(TimePoint now) {
      const std::lock_guard lock{mutex};
      attempts.push_back(now);
      return steps.empty() ? Step{Status::success} : steps[(std::min)(next++, steps.size() - 1)];
    }

    std::mutex mutex;
    std::vector<Step> steps;
    std::size_t next = 0;
    std::vector<TimePoint> attempts;
    std::size_t interruptions = 0;
  };

  static Result result_with(Status status) {
    if (status == Status::success) return Result::success();
    return {.status = status,
            .reason = status == Status::unknown ? Reason::agent_error : Reason::mismatch,
            .message = "scripted " + std::string{to_string(status)}};
  }

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE
