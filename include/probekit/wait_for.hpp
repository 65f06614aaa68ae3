#pragma once

#include <memory>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/completion.hpp>
#include <probekit/detail/async/initiate.hpp>
#include <probekit/detail/async/shutdown_hook.hpp>
#include <probekit/detail/attempt/strategy_ref.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>
#include <probekit/wait_options.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

class Poller;
struct WaitPlan;

/// The body of `wait_for`.
struct BlockingWait {
  PROBEKIT_DECL static Result run(StrategyRef strategy, const Target& target, Duration timeout,
                                  const WaitOptions& options) noexcept;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// The asynchronous `wait_for`: it polls one strategy until that passes, one wait at a time. Like a
/// socket, it is used on its executor, which must be a strand if several threads run the context.
class Waiter {
 public:
  /// Prepares the strategy. Neither it nor the target is needed afterwards.
  template <Strategy S>
  Waiter(Executor executor, const S& strategy, const Target& target = {}, WaitOptions options = {})
      : Waiter(std::move(executor), detail::StrategyRef{strategy}, target, std::move(options)) {}

  /// The same, on the executor of `context`, such as an `io_context`.
  template <detail::ExecutionContext Context, Strategy S>
  Waiter(Context& context, const S& strategy, const Target& target = {}, WaitOptions options = {})
      : Waiter(context.get_executor(), strategy, target, std::move(options)) {}

  /// Takes over `other`, wait in progress included. `other` may then only be destroyed.
  Waiter(Waiter&& other) noexcept = default;
  Waiter& operator=(Waiter&&) = delete;

  /// Cancels the wait in progress, whose handler is still called.
  ~Waiter() { cancel(); }

  /// Where attempts and the options' callbacks run.
  const Executor& get_executor() const noexcept { return executor_.get(); }

  /// Waits as `wait_for` does. The signature is `void(Result)`. It completes once, never inline, on
  /// the handler's executor. Any type of cancellation ends it as unknown with `Reason::cancelled`.
  /// An exception from a callback propagates from the context's `run()` and ends it as unknown. A
  /// call during another wait gives unknown, and leaves that wait alone.
  template <asio::completion_token_for<void(Result)> Token = detail::DefaultToken>
  auto async_wait(Duration timeout, Token&& token = {}) & {
    return detail::initiate<Result, Token>(*this, token, [this, timeout](auto handler) {
      const auto slot = asio::get_associated_cancellation_slot(handler);
      const std::weak_ptr<detail::Poller> started =
          start(timeout, detail::make_completion<Result>(get_executor(), std::move(handler)));
      detail::forward_cancellation(slot, get_executor(), [started] { cancel_wait(started); });
    });
  }

  /// Ends the wait in progress, if any, as unknown with `Reason::cancelled`.
  void cancel() { cancel_wait(poller_); }

 private:
  friend struct detail::BlockingWait;

  PROBEKIT_DECL Waiter(Executor executor, detail::StrategyRef strategy, const Target& target,
                       WaitOptions options);

  PROBEKIT_DECL static void cancel_wait(const std::weak_ptr<detail::Poller>& wait);
  PROBEKIT_DECL std::weak_ptr<detail::Poller> start(Duration timeout,
                                                    detail::Callback<Result> done);

  detail::WeakExecutor executor_;
  std::shared_ptr<const detail::WaitPlan> plan_;
  std::weak_ptr<detail::Poller> poller_;
};

/// Polls until the strategy passes, quickly at first and then more slowly, and gives the passing
/// result; a failure that `options.until` asked for comes back as a success. After `timeout` it
/// gives a failure with `Reason::timeout` that tells what the last attempts saw, or unknown if the
/// last had no verdict. Either way the code and output are the last attempt's, and the total time
/// is the whole wait's. A zero timeout makes one attempt; `no_deadline` never gives up. It runs on
/// a context of its own, never throws, and is safe from any thread.
template <Strategy S>
Result wait_for(const S& strategy, const Target& target, Duration timeout,
                const WaitOptions& options = {}) noexcept {
  return detail::BlockingWait::run(detail::StrategyRef{strategy}, target, timeout, options);
}

/// As above, for the default target: 127.0.0.1, with no named ports or variables.
template <Strategy S>
Result wait_for(const S& strategy, Duration timeout, const WaitOptions& options = {}) noexcept {
  return wait_for(strategy, Target{}, timeout, options);
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/wait/wait_for.ipp>
#endif
