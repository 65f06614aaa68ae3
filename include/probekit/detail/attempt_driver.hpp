#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <probekit/detail/asio.hpp>
#include <probekit/detail/attempt_state.hpp>
#include <probekit/detail/callback.hpp>
#include <probekit/detail/on_unwind.hpp>
#include <probekit/detail/post.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail {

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

/// Lets an owner cancel an attempt without keeping it alive. Use it on the attempt's executor.
class AttemptHandle {
 public:
  /// True from the start until just before the callback.
  bool running() const noexcept { return !owned_.expired(); }

  /// Ends the attempt as cancelled, unless it has a result. The callback still comes, not inline.
  void cancel() const {
    if (const auto state = owned_.lock()) state->cancel();
  }

  /// Brings the deadline forward to now, and tells the result at once. Nothing if not running.
  std::optional<Result> expire() const {
    const auto state = owned_.lock();
    if (!state) return std::nullopt;
    state->expire();
    return state->result;
  }

 private:
  friend class AttemptDriver;
  std::weak_ptr<AttemptState> owned_;
};

/// Sees one attempt to its end. It is owned by one pending handler, the deadline's or a posted
/// one, so it goes, and takes the strategy's work along, if the context is destroyed first.
class AttemptDriver {
 public:
  AttemptDriver(const Executor& executor, AttemptOptions options, Callback<Result> done)
      : state_(std::make_shared<AttemptState>(executor, options.timeout)),
        done_(std::move(done)),
        errors_as_failures_(options.errors_as_failures) {}

  AttemptDriver(const AttemptDriver&) = delete;
  AttemptDriver& operator=(const AttemptDriver&) = delete;

  ~AttemptDriver() {
    state_->finished = true;
    state_->deadline.reset();
    state_->handler_signal.slot().clear();
  }

  static void start(const std::shared_ptr<AttemptDriver>& self, const PreparedCheck& check,
                    AttemptHandle& handle) {
    handle.owned_ = std::shared_ptr<AttemptState>(self, self->state_.get());
    on_unwind([&] { run(self, check); }, [&] { give_up(self); });
  }

 private:
  static void run(const std::shared_ptr<AttemptDriver>& self, const PreparedCheck& check) {
    AttemptState& state = *self->state_;
    check(Attempt{self->state_});
    if (state.finished) return complete_soon(self);
    Timer& deadline = state.deadline.emplace(state.executor);
    deadline.expires_at(later(state.started, state.timeout));
    deadline.async_wait(Callback<asio::error_code>{
        [owner = self](asio::error_code) mutable { wake(std::move(owner)); }});
  }

  static void complete_soon(const std::shared_ptr<AttemptDriver>& self) {
    post_to(self->state_->executor, [owner = self]() mutable { wake(std::move(owner)); });
  }

  [[gnu::cold]] static void give_up(const std::shared_ptr<AttemptDriver>& self) {
    self->state_->abandon();
    complete_soon(self);
  }

  static void wake(std::shared_ptr<AttemptDriver> self) {
    // After an exception too the callback comes at once: to post it would take memory.
    on_unwind([&] { self->conclude(); }, [&] { deliver_abandoned(self); });
    deliver(self);
  }

  [[gnu::cold]] static void deliver_abandoned(std::shared_ptr<AttemptDriver>& self) {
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
    state.expire();
    Result& result = state.result;
    if (result.reason == Reason::agent_error) state.signal();
    if (result.output.size() > max_output_size) result.output.resize(max_output_size);
    if (errors_as_failures_ && is_kubelet_error(result)) result.status = Status::failure;
  }

  std::shared_ptr<AttemptState> state_;
  Callback<Result> done_;
  bool errors_as_failures_;
};

/// Runs `check` under a deadline. Call it on `executor`; `done` comes there once, never inline,
/// after the attempt's state has gone. If the strategy throws, `done` still comes, with unknown,
/// and `handle.running()` is true; if that is false after an exception, nothing was started.
inline void start_attempt(const Executor& executor, const PreparedCheck& check,
                          AttemptOptions options, AttemptHandle& handle, Callback<Result> done) {
  AttemptDriver::start(std::make_shared<AttemptDriver>(executor, options, std::move(done)), check,
                       handle);
}

}  // namespace probekit::detail
