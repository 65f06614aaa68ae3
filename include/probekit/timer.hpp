#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/clock.hpp>
#include <probekit/detail/async/initiate.hpp>
#include <probekit/duration.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Like `asio::steady_timer`, but it obeys a `testing::VirtualClock`. Every wait in probekit uses
/// it; a strategy of your own that does is testable in the same way. It is not thread-safe.
class Timer {
 public:
  /// A timer that has already expired.
  explicit Timer(const Executor& executor)
      : clock_(&detail::service_of<detail::Clock>(executor)), timer_(executor) {}

  /// The same, on the executor of `context`, such as an `io_context`.
  template <detail::ExecutionContext Context>
  explicit Timer(Context& context) : Timer(context.get_executor()) {}

  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  /// Cancels the waits.
  ~Timer() { leave_virtual_clock(); }

  /// Where handlers run that have no executor of their own.
  Executor get_executor() noexcept { return timer_.get_executor(); }

  /// The time on this timer's clock.
  TimePoint now() const noexcept { return clock_->now(); }

  /// When it expires.
  TimePoint expiry() const noexcept { return expiry_; }

  /// Cancels the waits, and sets the time at which later ones end.
  void expires_at(TimePoint time) {
    leave_virtual_clock();
    expiry_ = time;
    timer_.expires_at(clock_->is_virtual() ? (TimePoint::max)() : time);
  }

  /// As `expires_at`, counted from now. `no_deadline` never comes.
  void expires_after(Duration length) { expires_at(detail::later(now(), length)); }

  /// Ends the waits with `asio::error::operation_aborted`, but for those that have expired.
  void cancel() {
    leave_virtual_clock();
    timer_.cancel();
  }

  /// Waits for the expiry. The signature is `void(AsioErrorCode)`. It completes once, never
  /// inline, on the handler's executor, and obeys the handler's cancellation slot.
  template <asio::completion_token_for<void(AsioErrorCode)> Token = detail::DefaultToken>
  auto async_wait(Token&& token = {}) & {
    return detail::initiate<AsioErrorCode, Token>(*this, token, [this](auto&& handler) {
      this->wait(std::forward<decltype(handler)>(handler));
    });
  }

 private:
  template <class Handler>
  void wait(Handler&& handler) {
    if (clock_->is_virtual()) join_virtual_clock();
    timer_.async_wait(
        detail::TimerHandler<std::decay_t<Handler>>{std::forward<Handler>(handler), virtual_wait_});
    if (virtual_wait_ && expiry_ <= now()) clock_->waits()->expire(*virtual_wait_);
  }

  void join_virtual_clock() {
    if (virtual_wait_ && !virtual_wait_->expired) return;
    timer_.expires_at((TimePoint::max)());
    virtual_wait_ = clock_->waits()->add(timer_, expiry_);
  }

  void leave_virtual_clock() noexcept {
    if (virtual_wait_ && !virtual_wait_->expired) clock_->waits()->remove(*virtual_wait_);
    virtual_wait_.reset();
  }

  detail::Clock* clock_;
  asio::steady_timer timer_;
  TimePoint expiry_;
  std::shared_ptr<detail::VirtualWait> virtual_wait_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
