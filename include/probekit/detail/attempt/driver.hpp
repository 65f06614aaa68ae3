#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/post.hpp>
#include <probekit/detail/attempt/handle.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// True for what the kubelet calls an error: no verdict, yet no trouble of our own either.
constexpr bool is_kubelet_error(const Result& result) noexcept {
  return result.status == Status::unknown &&
         (result.reason == Reason::unknown_port || result.reason == Reason::cannot_start ||
          result.reason == Reason::broken_body || result.reason == Reason::invalid_setup);
}

struct AttemptOptions {
  Duration timeout = no_deadline;
  /// Set for every hook, and for probes that ask.
  bool errors_as_failures = false;
};

/// Sees one attempt to its end. It is owned by one pending handler, the deadline's or a posted
/// one, so it goes, and takes the strategy's work along, if the context is destroyed first.
class AttemptDriver {
 public:
  AttemptDriver(const Executor& executor, AttemptOptions options, Callback<Result> done)
      : state_(std::make_shared<AttemptState>(executor, options.timeout)),
        done_(std::move(done)),
        errors_as_failures_(options.errors_as_failures) {}

  /// Has the agent's stalls excused. `stalls` must last until the callback.
  void excuse(TryStalls& stalls) noexcept { state_->stalls = &stalls; }

  void keep_connections_in(std::weak_ptr<ConnectionPool> pool) noexcept {
    state_->pool = std::move(pool);
  }

  /// Shares the excuse and the pool of the attempt that this one is a part of.
  void join(const Attempt& whole) noexcept {
    state_->parent = AttemptAccess::state(whole);
    state_->pool = state_->parent->pool;
    if (!state_->parent->is_excused()) return;
    state_->excused_before_start = state_->parent->excused;
    excuse(own_stalls_.emplace(state_->parent->stalls->meter(), state_->started));
  }

  AttemptDriver(const AttemptDriver&) = delete;
  AttemptDriver& operator=(const AttemptDriver&) = delete;

  ~AttemptDriver() {
    state_->finished = true;
    state_->timer.reset();
    state_->parent.reset();
    state_->handler_signal.slot().clear();
    if (state_.use_count() > 1) state_->outlive_driver();
  }

  static void start(const std::shared_ptr<AttemptDriver>& self, const PreparedCheck& check,
                    AttemptHandle& handle) {
    handle.owned_ = std::shared_ptr<const std::shared_ptr<AttemptState>>(self, &self->state_);
    on_unwind([&] { run(self, check); }, [&] { give_up(self); });
  }

 private:
  static void run(const std::shared_ptr<AttemptDriver>& self, const PreparedCheck& check) {
    AttemptState& state = *self->state_;
    check(AttemptAccess::handle(self->state_));
    if (state.finished) return complete_soon(self);
    await_deadline(self, state.timer.emplace(state.executor));
  }

  static void await_deadline(const std::shared_ptr<AttemptDriver>& self, Timer& timer) {
    timer.expires_at(self->state_->deadline());
    timer.async_wait(
        Callback<AsioErrorCode>{[owner = self](AsioErrorCode) mutable { wake(std::move(owner)); }});
  }

  /// Waits on if the deadline has moved back, perhaps by the look at it.
  static bool waits_on(const std::shared_ptr<AttemptDriver>& self) {
    AttemptState& state = *self->state_;
    state.look();
    if (state.finished || !state.timer || state.deadline() <= state.now()) return false;
    await_deadline(self, *state.timer);
    return true;
  }

  static void complete_soon(const std::shared_ptr<AttemptDriver>& self) {
    post_to(self->state_->executor, [owner = self]() mutable { wake(std::move(owner)); });
  }

  static void give_up(const std::shared_ptr<AttemptDriver>& self) {
    self->state_->abandon();
    complete_soon(self);
  }

  static void wake(std::shared_ptr<AttemptDriver> self) {
    // After an exception too the callback comes at once: to post it would take memory.
    bool waiting = false;
    on_unwind(
        [&] {
          waiting = waits_on(self);
          if (!waiting) self->conclude();
        },
        [&] { deliver_abandoned(self); });
    if (!waiting) deliver(self);
  }

  static void deliver_abandoned(std::shared_ptr<AttemptDriver>& self) {
    self->state_->abandon();
    self->conclude();
    deliver(self);
  }

  static void deliver(std::shared_ptr<AttemptDriver>& self) {
    Result result = std::move(self->state_->result);
    const Callback<Result> done = std::move(self->done_);
    self.reset();
    done(std::move(result));
  }

  void conclude() {
    AttemptState& state = *state_;
    time_out(state_);
    Result& result = state.result;
    if (result.reason == Reason::agent_error) state.signal();
    if (result.output.size() > max_output_size) {
      result.output.resize(max_output_size);
      result.output.shrink_to_fit();
      result.output_truncated = true;
    }
    if (errors_as_failures_ && is_kubelet_error(result)) result.status = Status::failure;
  }

  std::shared_ptr<AttemptState> state_;
  std::optional<TryStalls> own_stalls_;
  Callback<Result> done_;
  bool errors_as_failures_;
};

/// Runs `check` under a deadline. Call it on `executor`; `done` comes there once, never inline,
/// after the attempt's state has gone. If the strategy throws, `done` still comes, with unknown,
/// and `handle.running()` is true; if that is false after an exception, nothing was started.
inline void start_attempt(const Executor& executor, const PreparedCheck& check,
                          AttemptOptions options, AttemptHandle& handle, Callback<Result> done,
                          TryStalls* stalls = nullptr, std::weak_ptr<ConnectionPool> pool = {}) {
  const auto driver = std::make_shared<AttemptDriver>(executor, options, std::move(done));
  if (stalls != nullptr) driver->excuse(*stalls);
  driver->keep_connections_in(std::move(pool));
  AttemptDriver::start(driver, check, handle);
}

/// As `start_attempt`, for a part of a combination.
inline void start_part(const Attempt& whole, const PreparedCheck& check, Duration timeout,
                       AttemptHandle& handle, Callback<Result> done) {
  const auto driver = std::make_shared<AttemptDriver>(
      whole.get_executor(), AttemptOptions{.timeout = timeout}, std::move(done));
  driver->join(whole);
  AttemptDriver::start(driver, check, handle);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
