#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <probekit/detail/attempt/driver.hpp>
#include <probekit/detail/combinators/retry.hpp>
#include <probekit/result.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct RetryPlan {
  PreparedCheck check;
  int tries;
  Duration interval;
  Duration try_timeout;
};

/// Tries a check until it passes, the tries run out or the attempt's deadline comes.
class RetryAttempt : public std::enable_shared_from_this<RetryAttempt> {
 public:
  RetryAttempt(Attempt attempt, std::shared_ptr<const RetryPlan> plan)
      : attempt_(std::move(attempt)), plan_(std::move(plan)), pause_(attempt_.get_executor()) {}

  static void launch(const Attempt& attempt, const std::shared_ptr<const RetryPlan>& plan) {
    const auto self = std::make_shared<RetryAttempt>(attempt, plan);
    attempt.slot().assign([self](asio::cancellation_type) { self->on_signal(); });
    self->try_once();
  }

 private:
  void try_once() {
    const AbandonOnUnwind guard{attempt_};
    const Duration left = attempt_.timeout() == no_deadline || tries_ == 0
                              ? attempt_.timeout()
                              : attempt_.deadline() - attempt_.now();
    ++tries_;
    shortened_ = left < (std::min)(attempt_.timeout(), plan_->try_timeout);
    start_part(attempt_, plan_->check, (std::min)(left, plan_->try_timeout), current_,
               [self = shared_from_this()](Result result) { self->on_try(std::move(result)); });
  }

  void on_try(Result result) {
    if (attempt_.finished()) return;
    const AbandonOnUnwind guard{attempt_};
    keep(std::move(result));
    const TimePoint next = later(attempt_.now(), plan_->interval);
    if (last_ || tries_ >= plan_->tries || next >= attempt_.deadline()) return conclude();
    pause_.expires_at(next);
    pause_.async_wait([weak = weak_from_this()](AsioErrorCode error) {
      const auto self = weak.lock();
      if (error || !self || self->attempt_.finished()) return;
      // If this comes late, the deadline is about to give the last result.
      if (self->attempt_.now() < self->attempt_.deadline()) self->try_once();
    });
  }

  void on_signal() {
    if (!attempt_.timed_out()) return current_.cancel();
    if (auto cut_short = current_.expire()) keep(std::move(*cut_short));
    conclude();
  }

  /// A try that ran into the deadline with less time than the first proves nothing new. It must not
  /// turn our own trouble into a failure, nor, under `negate`, a failure into a pass.
  void keep(Result result) {
    const bool cut_short = shortened_ && attempt_.now() >= attempt_.deadline();
    if (!cut_short || result.status == last_.status) last_ = std::move(result);
  }

  void conclude() {
    if (!last_) {
      last_.message = "try " + std::to_string(tries_) + " of " + std::to_string(plan_->tries) +
                      ": " + last_.message;
    }
    attempt_.finish(std::move(last_));
  }

  Attempt attempt_;
  std::shared_ptr<const RetryPlan> plan_;
  Timer pause_;
  AttemptHandle current_;
  Result last_;
  int tries_ = 0;
  bool shortened_ = false;
};

PROBEKIT_DECL PreparedCheck Retry::prepare(const Setup& setup) const {
  if (tries < 1 || try_timeout <= Duration::zero()) {
    return unworkable(setup, Result::unknown(Reason::invalid_setup,
                                             "retry: tries and try_timeout must be above zero"));
  }
  auto plan = std::make_shared<const RetryPlan>(
      RetryPlan{strategy.prepare(setup), tries, interval, try_timeout});
  return [plan = std::move(plan)](const Attempt& attempt) { RetryAttempt::launch(attempt, plan); };
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
