#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/attempt/driver.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/detail/wait/polling.hpp>
#include <probekit/strategy.hpp>
#include <probekit/timer.hpp>
#include <probekit/wait_options.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// What the waits of one `Waiter` share.
struct WaitPlan {
  PreparedCheck check{};
  WaitOptions options{};
  Role role = Role::probe;
};

/// Sees one wait to its end. It is owned by its pending attempt or pause.
class Poller : public std::enable_shared_from_this<Poller> {
 public:
  Poller(Executor executor, std::shared_ptr<const WaitPlan> plan, Duration timeout,
         Callback<Result> done)
      : executor_(std::move(executor)),
        plan_(std::move(plan)),
        timer_(executor_),
        polling_(plan_->options, timeout, timer_.now()),
        done_(std::move(done)) {}

  bool running() const noexcept { return static_cast<bool>(done_); }

  void start() { pause(); }

  void cancel() { finish(Result::unknown(Reason::cancelled, "cancelled")); }

  /// Ends the wait, unless it has ended. The handler is called later.
  void finish(Result result) {
    if (!running()) return;
    asio::post(executor_, [done = std::move(done_), outcome = std::move(result)]() mutable {
      done(std::move(outcome));
    });
    timer_.cancel();
    attempt_.cancel();
  }

 private:
  /// An exception from the user's code ends the wait, whose handler is owed its call.
  template <class Step>
  void resume(Step step) {
    if (!running()) return;
    on_unwind(step, [this] { finish(Result::unknown(Reason::agent_error, "exception")); });
  }

  bool conclude() {
    if (std::optional<Result> outcome = polling_.outcome(timer_.now())) finish(std::move(*outcome));
    return !running();
  }

  void pause() {
    timer_.expires_at(polling_.wake());
    timer_.async_wait(
        [self = shared_from_this()](AsioErrorCode) { self->resume([&self] { self->attempt(); }); });
  }

  void attempt() {
    if (conclude()) return;
    const AttemptOptions options{polling_.begin_attempt(timer_.now()), plan_->role == Role::hook};
    start_attempt(executor_, plan_->check, options, attempt_,
                  [self = shared_from_this()](Result result) {
                    self->resume([&] { self->on_result(result); });
                  });
  }

  void on_result(const Result& result) {
    const WaitProgress progress = polling_.record(result, timer_.now());
    if (plan_->options.on_attempt) plan_->options.on_attempt(progress);
    if (!conclude()) pause();
  }

  Executor executor_;
  std::shared_ptr<const WaitPlan> plan_;
  Timer timer_;
  Polling polling_;
  AttemptHandle attempt_;
  Callback<Result> done_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
