#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/monitor/reserved_block.hpp>
#include <probekit/detail/monitor/worker_ticker.hpp>
#include <probekit/duration.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// The monitor's one timer, safe from any thread. It has at most one wait pending, and changes its
/// time by cancelling that wait, which needs no memory: the listener runs early and sets it again.
/// A wake-up that an exception cuts short is repeated, from reserved memory, so the monitor is
/// never left without one.
class WakeTimer : public std::enable_shared_from_this<WakeTimer> {
 public:
  /// The listener runs on `strand` if there is one, and otherwise on `executor`.
  WakeTimer(const Executor& executor, Executor strand, std::function<void()> listener)
      : timer_{std::in_place, executor},
        strand_{std::move(strand)},
        listener_{std::move(listener)} {}

  /// Makes the listener run at `time` or sooner. With `never`, leaves the context without work.
  void set(TimePoint time) {
    const std::lock_guard lock{mutex_};
    if (!timer_) return;
    if (state_ == State::idle && time != never) {
      arm(time);
    } else if (state_ == State::armed && time != timer_->expiry()) {
      state_ = State::waking;
      timer_->cancel();
    }
  }

  /// Gives the context work until `shut`, even while no wait is pending.
  void keep_running() {
    const std::lock_guard lock{mutex_};
    work_ = asio::prefer(timer_->get_executor(), asio::execution::outstanding_work_t::tracked);
  }

  void wake_now() { set(TimePoint{}); }

  /// For destructors. Only a wait on a virtual clock can fail, and the next `set` makes up for it.
  void try_to_wake() noexcept {
#if defined(__cpp_exceptions)
    try {
      wake_now();
    } catch (...) {  // NOLINT(bugprone-empty-catch): an exception is on its way out already.
    }
#else
    wake_now();
#endif
  }

  /// Lets go of the context, for good.
  void shut() noexcept {
    const std::lock_guard lock{mutex_};
    timer_.reset();
    strand_ = Executor{};
    work_ = Executor{};
  }

 private:
  enum class State : std::uint8_t { idle, arming, armed, waking };

  /// The handler. If it is destroyed before the listener has returned, it tells the timer.
  class Handler {
   public:
    using allocator_type = ReservedAllocator<void>;

    explicit Handler(std::shared_ptr<WakeTimer> wake_timer) noexcept
        : wake_timer_{std::move(wake_timer)}, block_{&wake_timer_->block_} {}
    Handler(Handler&&) noexcept = default;
    Handler& operator=(Handler&&) = delete;

    ~Handler() {
      if (wake_timer_) wake_timer_->lost(called_);
    }

    allocator_type get_allocator() const noexcept { return allocator_type{block_}; }

    void operator()(AsioErrorCode /*expired_or_cancelled*/) {
      if (const Executor strand = wake_timer_->fired()) {
        asio::dispatch(strand, std::move(*this));
      } else {
        (*this)();
      }
    }

    void operator()() {
      wake_timer_->enter(State::idle);
      called_ = true;
      wake_timer_->listener_();
      wake_timer_.reset();
    }

   private:
    std::shared_ptr<WakeTimer> wake_timer_;
    ReservedBlock* block_;  // Asio asks a handler for its allocator even after moving from it.
    bool called_{false};
  };

  void arm(TimePoint time) {
    timer_->expires_at(time);
    state_ = State::arming;
    timer_->async_wait(Handler{shared_from_this()});
    state_ = State::armed;
  }

  void enter(State state) {
    const std::lock_guard lock{mutex_};
    state_ = state;
  }

  Executor fired() {
    const std::lock_guard lock{mutex_};
    state_ = State::waking;
    return strand_;
  }

  void lost(bool called) noexcept {
    const std::lock_guard lock{mutex_};
    const bool arm_failed = state_ == State::arming;
    if (!called) state_ = State::idle;
    if (!arm_failed) try_to_wake();  // Otherwise the caller of `arm` gets the exception.
  }

  std::recursive_mutex mutex_;  // A wait that cannot start destroys its handler inside `arm`.
  ReservedBlock block_;
  std::optional<Timer> timer_;
  Executor strand_;
  Executor work_;
  std::function<void()> listener_;
  State state_{State::idle};
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
